/* Bound by memory: two loads and a store for each multiply and add. */
#include <loom/loom.h>
#include <stdio.h>

enum { COUNT = 8192, ROUNDS = 8 };

LOOM_ACCEL()
void triad(double *restrict a, const double *b, const double *c, int n) {
  for (int i = 0; i < n; ++i)
    a[i] = b[i] + 3 * c[i];
}

int main(void) {
  static double a[COUNT], b[COUNT], c[COUNT];
  for (int i = 0; i < COUNT; ++i)
    b[i] = i, c[i] = 0.5;
  for (int round = 0; round < ROUNDS; ++round)
    triad(a, b, c, COUNT);
  printf("a ends at %.1f\n", a[COUNT - 1]);
}
