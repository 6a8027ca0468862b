// A filter on four cores. The feeder picks lanes in loops and waits for a herd that has not started, the weights are
// sent four times, and the sums are never set to zero.
air.channel @taps [4, 1]
air.channel @samples [4, 1]
air.channel @results [4, 1]

func.func @convolution(%signal: memref<256xf32>, %weights: memref<16xf32>, %filtered: memref<192xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c48 = arith.constant 48 : index
  %c64 = arith.constant 64 : index
  air.launch args(%l_signal = %signal, %l_weights = %weights, %l_filtered = %filtered) : memref<256xf32>, memref<16xf32>, memref<192xf32> {
    air.segment @array args(%s_signal = %l_signal, %s_weights = %l_weights, %s_filtered = %l_filtered) : memref<256xf32>, memref<16xf32>, memref<192xf32> {
      scf.for %lane = %c0 to %c4 step %c1 {
        air.channel.put @taps[%lane, %c0] (%s_weights[] [] []) : (memref<16xf32>)
      }
      scf.for %lane = %c0 to %c4 step %c1 {
        %start = arith.muli %lane, %c48 : index
        air.channel.put @samples[%lane, %c0] (%s_signal[%start] [%c64] [%c1]) : (memref<256xf32>)
        air.channel.get @results[%lane, %c0] (%s_filtered[%start] [%c48] [%c1]) : (memref<192xf32>)
      }
      air.herd @filters tile (%x, %y) in (%width = %c4, %height = %c1) {
        %taps = memref.alloc() : memref<16xf32, 2>
        %window = memref.alloc() : memref<64xf32, 2>
        %sums = memref.alloc() : memref<48xf32, 2>
        air.channel.get @taps[%x, %y] (%taps[] [] []) : (memref<16xf32, 2>)
        air.channel.get @samples[%x, %y] (%window[] [] []) : (memref<64xf32, 2>)
        linalg.conv_1d ins(%window, %taps : memref<64xf32, 2>, memref<16xf32, 2>) outs(%sums : memref<48xf32, 2>)
        air.channel.put @results[%x, %y] (%sums[] [] []) : (memref<48xf32, 2>)
        memref.dealloc %taps : memref<16xf32, 2>
        memref.dealloc %window : memref<64xf32, 2>
        memref.dealloc %sums : memref<48xf32, 2>
      }
    }
  }
  return
}
