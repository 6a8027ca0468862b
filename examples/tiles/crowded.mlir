// Five flows go south in one column, which has four links that way.
aie.device(npu1_1col) {
  %memory = aie.tile(0, 1)
  %low = aie.tile(0, 2)
  %middle = aie.tile(0, 3)
  %high = aie.tile(0, 4)
  aie.flow(%low, DMA : 0, %memory, DMA : 0)
  aie.flow(%low, DMA : 1, %memory, DMA : 1)
  aie.flow(%middle, DMA : 0, %memory, DMA : 2)
  aie.flow(%middle, DMA : 1, %memory, DMA : 3)
  aie.flow(%high, DMA : 0, %memory, DMA : 4)
}
