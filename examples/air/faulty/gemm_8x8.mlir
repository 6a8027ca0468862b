// A product on 64 cores, from a row where no device has room for them. The two broadcast sets are swapped, and the
// tile of C is never set to zero.
#same_x = affine_set<(x, y)[s] : (x - s == 0, y >= 0, 7 - y >= 0, s >= 0, 7 - s >= 0)>
#same_y = affine_set<(x, y)[s] : (x >= 0, 7 - x >= 0, y - s == 0, s >= 0, 7 - s >= 0)>

func.func @gemm_8x8(%a: memref<128x128xf32>, %b: memref<128x128xf32>, %c: memref<128x128xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  air.launch args(%l_a = %a, %l_b = %b, %l_c = %c) : memref<128x128xf32>, memref<128x128xf32>, memref<128x128xf32> {
    air.segment @array args(%s_a = %l_a, %s_b = %l_b, %s_c = %l_c) : memref<128x128xf32>, memref<128x128xf32>, memref<128x128xf32>
        attributes {x_loc = 0 : i64, y_loc = 2 : i64, x_size = 8 : i64, y_size = 8 : i64} {
      air.herd @multipliers tile (%x, %y) in (%width = %c8, %height = %c8)
          args(%h_a = %s_a, %h_b = %s_b, %h_c = %s_c) : memref<128x128xf32>, memref<128x128xf32>, memref<128x128xf32> {
        %top = arith.muli %y, %c16 : index
        %left = arith.muli %x, %c16 : index
        %rows = memref.alloc() : memref<16x128xf32, 2>
        %columns = memref.alloc() : memref<128x16xf32, 2>
        %tile = memref.alloc() : memref<16x16xf32, 2>
        air.dma_memcpy_nd (%rows[] [] [], %h_a[%top, %c0] [%c16, %c128] [%c128, %c1]) {broadcast_pattern = #same_x}
            : (memref<16x128xf32, 2>, memref<128x128xf32>)
        air.dma_memcpy_nd (%columns[] [] [], %h_b[%c0, %left] [%c128, %c16] [%c128, %c1]) {broadcast_pattern = #same_y}
            : (memref<128x16xf32, 2>, memref<128x128xf32>)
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
