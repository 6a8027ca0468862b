// C = A B for 512x512 matrices, on 16 cores. Each computes four tiles of 64x64, in steps of 32, which leaves it room
// to double its buffers for A and B.
func.func @gemm_512(%a: memref<512x512xf32>, %b: memref<512x512xf32>, %c: memref<512x512xf32>) {
  air.launch args(%l_a = %a, %l_b = %b, %l_c = %c) : memref<512x512xf32>, memref<512x512xf32>, memref<512x512xf32> {
    air.segment @array args(%s_a = %l_a, %s_b = %l_b, %s_c = %l_c) : memref<512x512xf32>, memref<512x512xf32>, memref<512x512xf32> {
      %k4 = arith.constant 4 : index
      air.herd @multipliers tile (%x, %y) in (%width = %k4, %height = %k4)
          args(%h_a = %s_a, %h_b = %s_b, %h_c = %s_c) : memref<512x512xf32>, memref<512x512xf32>, memref<512x512xf32> {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c32 = arith.constant 32 : index
        %c64 = arith.constant 64 : index
        %c256 = arith.constant 256 : index
        %c512 = arith.constant 512 : index
        %down = arith.muli %y, %c64 : index
        %across = arith.muli %x, %c64 : index
        scf.for %block_top = %c0 to %c512 step %c256 {
          scf.for %block_left = %c0 to %c512 step %c256 {
            %top = arith.addi %block_top, %down : index
            %left = arith.addi %block_left, %across : index
            %c_tile = memref.alloc() : memref<64x64xf32, 2>
            %zero = arith.constant 0.0 : f32
            linalg.fill ins(%zero : f32) outs(%c_tile : memref<64x64xf32, 2>)
            scf.for %depth = %c0 to %c512 step %c32 {
              %a_tile = memref.alloc() : memref<64x32xf32, 2>
              %b_tile = memref.alloc() : memref<32x64xf32, 2>
              air.dma_memcpy_nd (%a_tile[] [] [], %h_a[%top, %depth] [%c64, %c32] [%c512, %c1])
                  : (memref<64x32xf32, 2>, memref<512x512xf32>)
              air.dma_memcpy_nd (%b_tile[] [] [], %h_b[%depth, %left] [%c32, %c64] [%c512, %c1])
                  : (memref<32x64xf32, 2>, memref<512x512xf32>)
              linalg.matmul ins(%a_tile, %b_tile : memref<64x32xf32, 2>, memref<32x64xf32, 2>) outs(%c_tile : memref<64x64xf32, 2>)
              memref.dealloc %a_tile : memref<64x32xf32, 2>
              memref.dealloc %b_tile : memref<32x64xf32, 2>
            }
            air.dma_memcpy_nd (%h_c[%top, %left] [%c64, %c64] [%c512, %c1], %c_tile[] [] [])
                : (memref<512x512xf32>, memref<64x64xf32, 2>)
            memref.dealloc %c_tile : memref<64x64xf32, 2>
          }
        }
      }
    }
  }
  return
}
