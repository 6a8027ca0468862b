/* A histogram: each increment has to see the one before. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void histogram(const uint8_t *pixels, int n, uint32_t *bins) {
  for (int i = 0; i < n; ++i)
    ++bins[pixels[i] >> 4];
}

int main(void) {
  static uint8_t pixels[800];
  static uint32_t bins[16];
  FILL(pixels, 0, 256);
  histogram(pixels, 800, bins);
  for (int bin = 0; bin < 16; ++bin)
    printf("%u%c", bins[bin], bin < 15 ? ' ' : '\n');
}
