/* Elias gamma coding of positive numbers, each as long as its leading one demands, into a stream of bytes. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
size_t elias_gamma(const uint16_t *numbers, int n, uint8_t *restrict bytes) {
  uint8_t *out = bytes;
  uint64_t pending = 0;
  int bits = 0;
  for (int i = 0; i < n; ++i) {
    int length = 2 * (31 - __builtin_clz(numbers[i])) + 1;
    pending = pending << length | numbers[i];
    for (bits += length; bits >= 8; bits -= 8)
      *out++ = (uint8_t)(pending >> (bits - 8));
  }
  if (bits > 0)
    *out++ = (uint8_t)(pending << (8 - bits));
  return out - bytes;
}

int main(void) {
  static uint16_t numbers[200];
  static uint8_t bytes[4 * 200];
  for (int i = 0; i < 200; ++i)
    numbers[i] = 1 + random_below(1 << random_below(13));
  printf("%zu bytes\n", elias_gamma(numbers, 200, bytes));
  SHOW(bytes);
}
