// C += A B, with tokens. The core has two channels for its three loads, so two share one.
func.func @product(%a: memref<16x32xf32>, %b: memref<32x64xf32>, %c: memref<16x64xf32>) {
  air.launch args(%l_a = %a, %l_b = %b, %l_c = %c) : memref<16x32xf32>, memref<32x64xf32>, memref<16x64xf32> {
    air.segment @array args(%s_a = %l_a, %s_b = %l_b, %s_c = %l_c) : memref<16x32xf32>, memref<32x64xf32>, memref<16x64xf32> {
      %k1 = arith.constant 1 : index
      air.herd @multiplier tile (%x, %y) in (%width = %k1, %height = %k1)
          args(%h_a = %s_a, %h_b = %s_b, %h_c = %s_c) : memref<16x32xf32>, memref<32x64xf32>, memref<16x64xf32> {
        %has_a, %a_tile = air.execute -> (memref<16x32xf32, 2>) {
          %new = memref.alloc() : memref<16x32xf32, 2>
          air.execute_terminator %new : memref<16x32xf32, 2>
        }
        %got_a = air.dma_memcpy_nd async [%has_a] (%a_tile[] [] [], %h_a[] [] [])
            : (memref<16x32xf32, 2>, memref<16x32xf32>)
        %has_b, %b_tile = air.execute -> (memref<32x64xf32, 2>) {
          %new = memref.alloc() : memref<32x64xf32, 2>
          air.execute_terminator %new : memref<32x64xf32, 2>
        }
        %got_b = air.dma_memcpy_nd async [%has_b] (%b_tile[] [] [], %h_b[] [] [])
            : (memref<32x64xf32, 2>, memref<32x64xf32>)
        %has_c, %c_tile = air.execute -> (memref<16x64xf32, 2>) {
          %new = memref.alloc() : memref<16x64xf32, 2>
          air.execute_terminator %new : memref<16x64xf32, 2>
        }
        %got_c = air.dma_memcpy_nd async [%has_c] (%c_tile[] [] [], %h_c[] [] [])
            : (memref<16x64xf32, 2>, memref<16x64xf32>)
        %ready = air.wait_all async [%got_a, %got_b, %got_c]
        %multiplied = air.execute [%ready] {
          linalg.matmul ins(%a_tile, %b_tile : memref<16x32xf32, 2>, memref<32x64xf32, 2>) outs(%c_tile : memref<16x64xf32, 2>)
        }
        %stored = air.dma_memcpy_nd async [%multiplied] (%h_c[] [] [], %c_tile[] [] [])
            : (memref<16x64xf32>, memref<16x64xf32, 2>)
        %freed = air.execute [%stored] {
          memref.dealloc %a_tile : memref<16x32xf32, 2>
          memref.dealloc %b_tile : memref<32x64xf32, 2>
          memref.dealloc %c_tile : memref<16x64xf32, 2>
        }
        air.wait_all [%freed]
      }
    }
  }
  return
}
