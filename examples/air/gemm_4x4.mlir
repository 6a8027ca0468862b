// C += A B on 16 cores, each of which has one tile of C.
func.func @gemm_4x4(%a: memref<128x128xf32>, %b: memref<128x128xf32>, %c: memref<128x128xf32>) {
  air.launch args(%l_a = %a, %l_b = %b, %l_c = %c) : memref<128x128xf32>, memref<128x128xf32>, memref<128x128xf32> {
    air.segment @array args(%s_a = %l_a, %s_b = %l_b, %s_c = %l_c) : memref<128x128xf32>, memref<128x128xf32>, memref<128x128xf32> {
      %k4 = arith.constant 4 : index
      air.herd @multipliers tile (%x, %y) in (%width = %k4, %height = %k4)
          args(%h_a = %s_a, %h_b = %s_b, %h_c = %s_c) : memref<128x128xf32>, memref<128x128xf32>, memref<128x128xf32> {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c32 = arith.constant 32 : index
        %c128 = arith.constant 128 : index
        %top = arith.muli %y, %c32 : index
        %left = arith.muli %x, %c32 : index
        %rows = memref.alloc() : memref<32x128xf32, 2>
        %columns = memref.alloc() : memref<128x32xf32, 2>
        %tile = memref.alloc() : memref<32x32xf32, 2>
        air.dma_memcpy_nd (%rows[] [] [], %h_a[%top, %c0] [%c32, %c128] [%c128, %c1])
            : (memref<32x128xf32, 2>, memref<128x128xf32>)
        air.dma_memcpy_nd (%columns[] [] [], %h_b[%c0, %left] [%c128, %c32] [%c128, %c1])
            : (memref<128x32xf32, 2>, memref<128x128xf32>)
        air.dma_memcpy_nd (%tile[] [] [], %h_c[%top, %left] [%c32, %c32] [%c128, %c1])
            : (memref<32x32xf32, 2>, memref<128x128xf32>)
        linalg.matmul ins(%rows, %columns : memref<32x128xf32, 2>, memref<128x32xf32, 2>) outs(%tile : memref<32x32xf32, 2>)
        air.dma_memcpy_nd (%h_c[%top, %left] [%c32, %c32] [%c128, %c1], %tile[] [] [])
            : (memref<128x128xf32>, memref<32x32xf32, 2>)
        memref.dealloc %rows : memref<32x128xf32, 2>
        memref.dealloc %columns : memref<128x32xf32, 2>
        memref.dealloc %tile : memref<32x32xf32, 2>
      }
    }
  }
  return
}
