// C = A B on 64 cores. Each row of them shares its rows of A, and each column its columns of B.
func.func @gemm_8x8(%a: memref<128x128xf32>, %b: memref<128x128xf32>, %c: memref<128x128xf32>) {
  air.launch args(%l_a = %a, %l_b = %b, %l_c = %c) : memref<128x128xf32>, memref<128x128xf32>, memref<128x128xf32> {
    air.segment @array args(%s_a = %l_a, %s_b = %l_b, %s_c = %l_c) : memref<128x128xf32>, memref<128x128xf32>, memref<128x128xf32> {
      %k8 = arith.constant 8 : index
      air.herd @multipliers tile (%x, %y) in (%width = %k8, %height = %k8)
          args(%h_a = %s_a, %h_b = %s_b, %h_c = %s_c) : memref<128x128xf32>, memref<128x128xf32>, memref<128x128xf32> {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c16 = arith.constant 16 : index
        %c128 = arith.constant 128 : index
        %top = arith.muli %y, %c16 : index
        %left = arith.muli %x, %c16 : index
        %rows = memref.alloc() : memref<16x128xf32, 2>
        %columns = memref.alloc() : memref<128x16xf32, 2>
        %tile = memref.alloc() : memref<16x16xf32, 2>
        air.dma_memcpy_nd (%rows[] [] [], %h_a[%top, %c0] [%c16, %c128] [%c128, %c1])
            : (memref<16x128xf32, 2>, memref<128x128xf32>)
        air.dma_memcpy_nd (%columns[] [] [], %h_b[%c0, %left] [%c128, %c16] [%c128, %c1])
            : (memref<128x16xf32, 2>, memref<128x128xf32>)
        %zero = arith.constant 0.0 : f32
        linalg.fill ins(%zero : f32) outs(%tile : memref<16x16xf32, 2>)
        linalg.matmul ins(%rows, %columns : memref<16x128xf32, 2>, memref<128x16xf32, 2>) outs(%tile : memref<16x16xf32, 2>)
        air.dma_memcpy_nd (%h_c[%top, %left] [%c16, %c16] [%c128, %c1], %tile[] [] [])
            : (memref<128x128xf32>, memref<16x16xf32, 2>)
        memref.dealloc %rows : memref<16x128xf32, 2>
        memref.dealloc %columns : memref<128x16xf32, 2>
        memref.dealloc %tile : memref<16x16xf32, 2>
      }
    }
  }
  return
}
