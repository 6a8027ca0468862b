// Four cores in a row each load 16 rows. They do not fit one column, and write nothing back.
func.func @rows(%matrix: memref<64x128xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  air.launch args(%l_matrix = %matrix) : memref<64x128xf32> {
    air.segment @array args(%s_matrix = %l_matrix) : memref<64x128xf32> {
      air.herd @loaders tile (%x, %y) in (%width = %c4, %height = %c1)
          args(%h_matrix = %s_matrix) : memref<64x128xf32> {
        %first = arith.muli %x, %c16 : index
        %slice = memref.alloc() : memref<16x128xf32, 2>
        air.dma_memcpy_nd (%slice[] [] [], %h_matrix[%first, %c0] [%c16, %c128] [%c128, %c1])
            : (memref<16x128xf32, 2>, memref<64x128xf32>)
        memref.dealloc %slice : memref<16x128xf32, 2>
      }
    }
  }
  return
}
