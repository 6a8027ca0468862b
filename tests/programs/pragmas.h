/* Every form of every pragma that C and C++ share. */
#include <loom/loom.h>

LOOM_MEMORY_BANK(8) static int cyclic_by_default[16];
LOOM_MEMORY_BANK(4, block) static int blocked[16];

LOOM_NO_ACCEL static void fill(void) {
  for (int i = 0; i < 16; ++i)
    cyclic_by_default[i] = i;
}

LOOM_ACCEL("renamed")
LOOM_TARGET("pe[0,0]")
static int kernel(LOOM_STREAM const int *__restrict__ in, LOOM_STREAM int *__restrict__ out, int n) {
  LOOM_REDUCE(+) int sum = 0;
  LOOM_REDUCE(max) int most = 0;
  LOOM_STREAM LOOM_MEMORY_BANK(2, cyclic) int doubled[16];
outer:
  LOOM_PARALLEL(4) LOOM_UNROLL(8) LOOM_TRIPCOUNT(16)
  for (int i = 0; i < n; ++i)
    LOOM_PARALLEL() LOOM_UNROLL() LOOM_TRIPCOUNT_RANGE(0, 16)
    for (int j = 0; j < i; ++j)
      sum += in[j];
  LOOM_PARALLEL(2, contiguous) LOOM_NO_UNROLL LOOM_TRIPCOUNT_TYPICAL(8, 1, 16)
  for (int i = 0; i < n; ++i)
    doubled[i] = 2 * in[i];
  LOOM_PARALLEL(2, interleaved) LOOM_TRIPCOUNT_FULL(8, 9, 1, 16)
  for (int i = 0; i < n; ++i)
    out[i] = doubled[i];
  LOOM_NO_PARALLEL
  while (n--)
    most = in[n] > most ? in[n] : most;
  return sum + most;
}

static int check(void) {
  fill();
  return kernel(cyclic_by_default, blocked, 16) == 575;
}
