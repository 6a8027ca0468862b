// Meant as a product of 512x512 matrices. Each core needs 192 KiB, the segment captures its step, the feeder waits for
// a herd that has not started, and each step overwrites C from a tile that is never set to zero.
air.channel @a_in [4, 4]
air.channel @b_in [4, 4]
air.channel @c_out [4, 4]

func.func @gemm_512(%a: memref<512x512xf32>, %b: memref<512x512xf32>, %c: memref<512x512xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  air.launch (%step) in (%steps = %c4) args(%l_a = %a, %l_b = %b, %l_c = %c) : memref<512x512xf32>, memref<512x512xf32>, memref<512x512xf32> {
    %depth = arith.muli %step, %c128 : index
    air.segment @array args(%s_a = %l_a, %s_b = %l_b, %s_c = %l_c) : memref<512x512xf32>, memref<512x512xf32>, memref<512x512xf32> {
      scf.for %row = %c0 to %c4 step %c1 {
        scf.for %column = %c0 to %c4 step %c1 {
          %top = arith.muli %row, %c128 : index
          %left = arith.muli %column, %c128 : index
          air.channel.put @a_in[%row, %column] (%s_a[%top, %depth] [%c128, %c128] [%c512, %c1]) : (memref<512x512xf32>)
          air.channel.put @b_in[%row, %column] (%s_b[%depth, %left] [%c128, %c128] [%c512, %c1]) : (memref<512x512xf32>)
          air.channel.get @c_out[%row, %column] (%s_c[%top, %left] [%c128, %c128] [%c512, %c1]) : (memref<512x512xf32>)
        }
      }
      air.herd @multipliers tile (%x, %y) in (%width = %c4, %height = %c4) {
        %a_tile = memref.alloc() : memref<128x128xf32, 2>
        %b_tile = memref.alloc() : memref<128x128xf32, 2>
        %c_tile = memref.alloc() : memref<128x128xf32, 2>
        air.channel.get @a_in[%y, %x] (%a_tile[] [] []) : (memref<128x128xf32, 2>)
        air.channel.get @b_in[%y, %x] (%b_tile[] [] []) : (memref<128x128xf32, 2>)
        linalg.matmul ins(%a_tile, %b_tile : memref<128x128xf32, 2>, memref<128x128xf32, 2>) outs(%c_tile : memref<128x128xf32, 2>)
        air.channel.put @c_out[%y, %x] (%c_tile[] [] []) : (memref<128x128xf32, 2>)
        memref.dealloc %a_tile : memref<128x128xf32, 2>
        memref.dealloc %b_tile : memref<128x128xf32, 2>
        memref.dealloc %c_tile : memref<128x128xf32, 2>
      }
    }
  }
  return
}
