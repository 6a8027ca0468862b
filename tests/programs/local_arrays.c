// Arrays of the kernel's own, in odd numbers of banks, and a function that RTL has only a model of.
#include <loom/loom.h>
#include <math.h>

LOOM_ACCEL() int banked(int n) {
  LOOM_MEMORY_BANK(3) short squares[40];
  LOOM_MEMORY_BANK(2, block) int sums[27];
  for (int i = 0; i < 40; ++i)
    squares[i] = (short)(i * n);
  for (int i = 0; i < 27; ++i)
    sums[i] = squares[i] + squares[i + n];
  return sums[n];
}

LOOM_ACCEL() float decay(float x) { return expf(x); }

int main(void) { return banked(3) != 27 || banked(13) != 507 || decay(-1) > 0.4f; }
