/* The number of bits in which two arrays differ: an integer sum that four workers share. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
int hamming_distance(const uint32_t *a, const uint32_t *b, int n) {
  LOOM_REDUCE(+) int distance = 0;
  LOOM_PARALLEL(4)
  for (int i = 0; i < n; ++i)
    distance += __builtin_popcount(a[i] ^ b[i]);
  return distance;
}

int main(void) {
  static uint32_t a[1001], b[1001];
  for (int i = 0; i < 1001; ++i) {
    a[i] = random_below(UINT32_MAX);
    b[i] = random_below(UINT32_MAX);
  }
  printf("%d\n", hamming_distance(a, b, 1001));
  printf("%d\n", hamming_distance(a, b, 3));
}
