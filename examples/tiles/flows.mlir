// A circuit that fans out to two cores, and two packet flows that meet at a shim.
aie.device(npu1) {
  %shim = aie.tile(0, 0)
  %near = aie.tile(0, 2)
  %far = aie.tile(2, 4)
  aie.flow(%shim, DMA : 0, %near, DMA : 0)
  aie.flow(%shim, DMA : 0, %far, DMA : 0)
  aie.packet_flow(1) {
    aie.packet_source<%near, DMA : 0>
    aie.packet_dest<%shim, DMA : 0>
  }
  aie.packet_flow(2) {
    aie.packet_source<%far, DMA : 0>
    aie.packet_dest<%shim, DMA : 0>
  }
}
