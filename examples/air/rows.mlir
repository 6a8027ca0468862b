// Four cores in a column each copy 16 rows of a matrix.
func.func @rows(%matrix: memref<64x128xf32>, %copy: memref<64x128xf32>) {
  air.launch args(%l_matrix = %matrix, %l_copy = %copy) : memref<64x128xf32>, memref<64x128xf32> {
    air.segment @array args(%s_matrix = %l_matrix, %s_copy = %l_copy) : memref<64x128xf32>, memref<64x128xf32> {
      %k1 = arith.constant 1 : index
      %k4 = arith.constant 4 : index
      air.herd @loaders tile (%x, %y) in (%width = %k1, %height = %k4)
          args(%h_matrix = %s_matrix, %h_copy = %s_copy) : memref<64x128xf32>, memref<64x128xf32> {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c16 = arith.constant 16 : index
        %c128 = arith.constant 128 : index
        %first = arith.muli %y, %c16 : index
        %slice = memref.alloc() : memref<16x128xf32, 2>
        air.dma_memcpy_nd (%slice[] [] [], %h_matrix[%first, %c0] [%c16, %c128] [%c128, %c1])
            : (memref<16x128xf32, 2>, memref<64x128xf32>)
        air.dma_memcpy_nd (%h_copy[%first, %c0] [%c16, %c128] [%c128, %c1], %slice[] [] [])
            : (memref<64x128xf32>, memref<16x128xf32, 2>)
        memref.dealloc %slice : memref<16x128xf32, 2>
      }
    }
  }
  return
}
