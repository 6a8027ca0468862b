// v += alpha u. The herd captures alpha, and starts only after the feeder, which waits for it.
#each = affine_map<(i) -> (i)>
air.channel @x_in [1, 1]
air.channel @y_in [1, 1]
air.channel @y_out [1, 1]

func.func @axpy(%u: memref<1024xf32>, %v: memref<1024xf32>, %alpha: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c128 = arith.constant 128 : index
  air.launch args(%l_u = %u, %l_v = %v) : memref<1024xf32>, memref<1024xf32> {
    air.segment @array args(%s_u = %l_u, %s_v = %l_v) : memref<1024xf32>, memref<1024xf32> {
      scf.for %chunk = %c0 to %c8 step %c1 {
        %start = arith.muli %chunk, %c128 : index
        air.channel.put @x_in[%c0, %c0] (%s_u[%start] [%c128] [%c1]) : (memref<1024xf32>)
        air.channel.put @y_in[%c0, %c0] (%s_v[%start] [%c128] [%c1]) : (memref<1024xf32>)
        air.channel.get @y_out[%c0, %c0] (%s_v[%start] [%c128] [%c1]) : (memref<1024xf32>)
      }
      air.herd @scaler tile (%x, %y) in (%width = %c1, %height = %c1) {
        %xs = memref.alloc() : memref<128xf32, 2>
        %ys = memref.alloc() : memref<128xf32, 2>
        scf.for %chunk = %c0 to %c8 step %c1 {
          air.channel.get @x_in[%x, %y] (%xs[] [] []) : (memref<128xf32, 2>)
          air.channel.get @y_in[%x, %y] (%ys[] [] []) : (memref<128xf32, 2>)
          linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
              ins(%xs : memref<128xf32, 2>) outs(%ys : memref<128xf32, 2>) {
          ^bb0(%p: f32, %q: f32):
            %scaled = arith.mulf %alpha, %p : f32
            %sum = arith.addf %scaled, %q : f32
            linalg.yield %sum : f32
          }
          air.channel.put @y_out[%x, %y] (%ys[] [] []) : (memref<128xf32, 2>)
        }
      }
    }
  }
  return
}
