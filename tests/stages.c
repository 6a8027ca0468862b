/* A kernel whose loops each fit a small fabric, and do not all fit at once. */
#include <loom/loom.h>
#include <stdio.h>

LOOM_ACCEL() unsigned stages(unsigned *restrict a, unsigned *restrict b, int n) {
  unsigned digest = 1;
rounds:
  for (int round = 0; round < 3; ++round) {
  smooth:
    for (int i = 1; i < n; ++i)
      b[i] = (a[i - 1] + a[i]) >> 1;
    for (int i = 0; i < n; ++i)
      a[i] = (b[i] ^ digest) + i;
    for (int i = 0; i < n; ++i)
      digest += a[i] & b[i];
  }
  return digest;
}

int main(void) {
  unsigned a[50], b[50] = {0};
  for (int i = 0; i < 50; ++i)
    a[i] = i * i;
  printf("%u\n", stages(a, b, 50));
}
