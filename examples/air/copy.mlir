// One core copies a vector through its own memory.
func.func @copy(%from: memref<1024xi32>, %to: memref<1024xi32>) {
  air.launch args(%l_from = %from, %l_to = %to) : memref<1024xi32>, memref<1024xi32> {
    air.segment @array args(%s_from = %l_from, %s_to = %l_to) : memref<1024xi32>, memref<1024xi32> {
      %k1 = arith.constant 1 : index
      air.herd @copier tile (%x, %y) in (%width = %k1, %height = %k1)
          args(%h_from = %s_from, %h_to = %s_to) : memref<1024xi32>, memref<1024xi32> {
        %local = memref.alloc() : memref<1024xi32, 2>
        air.dma_memcpy_nd (%local[] [] [], %h_from[] [] [])
            : (memref<1024xi32, 2>, memref<1024xi32>)
        air.dma_memcpy_nd (%h_to[] [] [], %local[] [] [])
            : (memref<1024xi32>, memref<1024xi32, 2>)
        memref.dealloc %local : memref<1024xi32, 2>
      }
    }
  }
  return
}
