/* Counting a graph's triangles, with each node's later neighbours as the bits of one word. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
int triangle_count(const uint64_t *later, int nodes) {
  LOOM_REDUCE(+) int triangles = 0;
  LOOM_PARALLEL(2, interleaved)
  for (int node = 0; node < nodes; ++node)
    for (uint64_t rest = later[node]; rest; rest &= rest - 1)
      triangles += __builtin_popcountll(later[node] & later[__builtin_ctzll(rest)]);
  return triangles;
}

int main(void) {
  static uint64_t later[64];
  for (int a = 0; a < 64; ++a)
    for (int b = a + 1; b < 64; ++b)
      if (random_below(5) == 0)
        later[a] |= UINT64_C(1) << b;
  printf("%d triangles\n", triangle_count(later, 64));
}
