/* A dot product of 16-bit samples, returned as 64 bits. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
int64_t dot_product(const int16_t *a, const int16_t *b, size_t n) {
  int64_t sum = 0;
  for (size_t i = 0; i < n; ++i)
    sum += a[i] * b[i];
  return sum;
}

int main(void) {
  static int16_t a[1024], b[1024];
  FILL(a, -32768, 65535);
  FILL(b, -32768, 65535);
  printf("%lld\n", (long long)dot_product(a, b, 1024));
}
