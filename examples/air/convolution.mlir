// The first 192 results of a filter of 16 taps, on four cores, which all get the weights at once.
air.channel @taps [1, 1] {broadcast_shape = [4, 1]}
air.channel @samples [4, 1]
air.channel @results [4, 1]

func.func @convolution(%signal: memref<256xf32>, %weights: memref<16xf32>, %filtered: memref<192xf32>) {
  air.launch args(%l_signal = %signal, %l_weights = %weights, %l_filtered = %filtered) : memref<256xf32>, memref<16xf32>, memref<192xf32> {
    air.segment @array args(%s_signal = %l_signal, %s_weights = %l_weights, %s_filtered = %l_filtered) : memref<256xf32>, memref<16xf32>, memref<192xf32> {
      %k0 = arith.constant 0 : index
      %k1 = arith.constant 1 : index
      %k4 = arith.constant 4 : index
      %k48 = arith.constant 48 : index
      %k63 = arith.constant 63 : index
      %cores = air.herd @filters async tile (%x, %y) in (%width = %k4, %height = %k1) {
        %taps = memref.alloc() : memref<16xf32, 2>
        %window = memref.alloc() : memref<63xf32, 2>
        %sums = memref.alloc() : memref<48xf32, 2>
        air.channel.get @taps[%x, %y] (%taps[] [] []) : (memref<16xf32, 2>)
        air.channel.get @samples[%x, %y] (%window[] [] []) : (memref<63xf32, 2>)
        %zero = arith.constant 0.0 : f32
        linalg.fill ins(%zero : f32) outs(%sums : memref<48xf32, 2>)
        linalg.conv_1d ins(%window, %taps : memref<63xf32, 2>, memref<16xf32, 2>) outs(%sums : memref<48xf32, 2>)
        air.channel.put @results[%x, %y] (%sums[] [] []) : (memref<48xf32, 2>)
        memref.dealloc %taps : memref<16xf32, 2>
        memref.dealloc %window : memref<63xf32, 2>
        memref.dealloc %sums : memref<48xf32, 2>
      }
      air.channel.put @taps[%k0, %k0] (%s_weights[] [] []) : (memref<16xf32>)
      scf.parallel (%lane) = (%k0) to (%k4) step (%k1) {
        %start = arith.muli %lane, %k48 : index
        air.channel.put @samples[%lane, %k0] (%s_signal[%start] [%k63] [%k1]) : (memref<256xf32>)
        air.channel.get @results[%lane, %k0] (%s_filtered[%start] [%k48] [%k1]) : (memref<192xf32>)
      }
      air.wait_all [%cores]
    }
  }
  return
}
