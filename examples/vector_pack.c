/* Packing narrow values into 32-bit words. A value may straddle two words. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
int vector_pack(const uint16_t *values, int n, int width, uint32_t *restrict words) {
  uint64_t pending = 0;
  int bits = 0, count = 0;
  for (int i = 0; i < n; ++i) {
    pending |= (uint64_t)(values[i] & ((1u << width) - 1)) << bits;
    bits += width;
    if (bits >= 32) {
      words[count++] = (uint32_t)pending;
      pending >>= 32;
      bits -= 32;
    }
  }
  if (bits > 0)
    words[count++] = (uint32_t)pending;
  return count;
}

int main(void) {
  static uint16_t values[250];
  static uint32_t words[125];
  FILL(values, 0, 65536);
  for (int width = 4; width <= 16; width += 6) {
    printf("%d words at %d bits\n", vector_pack(values, 250, width, words), width);
    SHOW(words);
  }
}
