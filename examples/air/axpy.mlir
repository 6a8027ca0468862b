// v += alpha u, in eight chunks. The herd runs beside its feeder.
#each = affine_map<(i) -> (i)>
air.channel @x_in [1, 1]
air.channel @y_in [1, 1]
air.channel @y_out [1, 1]

func.func @axpy(%u: memref<1024xf32>, %v: memref<1024xf32>, %alpha: f32) {
  air.launch args(%l_u = %u, %l_v = %v, %l_alpha = %alpha) : memref<1024xf32>, memref<1024xf32>, f32 {
    air.segment @array args(%s_u = %l_u, %s_v = %l_v, %s_alpha = %l_alpha) : memref<1024xf32>, memref<1024xf32>, f32 {
      %k0 = arith.constant 0 : index
      %k1 = arith.constant 1 : index
      %k8 = arith.constant 8 : index
      %k128 = arith.constant 128 : index
      %cores = air.herd @scaler async tile (%x, %y) in (%width = %k1, %height = %k1)
          args(%h_alpha = %s_alpha) : f32 {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c8 = arith.constant 8 : index
        scf.for %chunk = %c0 to %c8 step %c1 {
          %xs = memref.alloc() : memref<128xf32, 2>
          %ys = memref.alloc() : memref<128xf32, 2>
          air.channel.get @x_in[%x, %y] (%xs[] [] []) : (memref<128xf32, 2>)
          air.channel.get @y_in[%x, %y] (%ys[] [] []) : (memref<128xf32, 2>)
          linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
              ins(%xs : memref<128xf32, 2>) outs(%ys : memref<128xf32, 2>) {
          ^bb0(%p: f32, %q: f32):
            %scaled = arith.mulf %h_alpha, %p : f32
            %sum = arith.addf %scaled, %q : f32
            linalg.yield %sum : f32
          }
          air.channel.put @y_out[%x, %y] (%ys[] [] []) : (memref<128xf32, 2>)
          memref.dealloc %xs : memref<128xf32, 2>
          memref.dealloc %ys : memref<128xf32, 2>
        }
      }
      scf.for %chunk = %k0 to %k8 step %k1 {
        %start = arith.muli %chunk, %k128 : index
        air.channel.put @x_in[%k0, %k0] (%s_u[%start] [%k128] [%k1]) : (memref<1024xf32>)
        air.channel.put @y_in[%k0, %k0] (%s_v[%start] [%k128] [%k1]) : (memref<1024xf32>)
        air.channel.get @y_out[%k0, %k0] (%s_v[%start] [%k128] [%k1]) : (memref<1024xf32>)
      }
      air.wait_all [%cores]
    }
  }
  return
}
