/* Jacobi's method for a linear system, which stops once no unknown moves by much. */
#include <loom/loom.h>
#include <math.h>
#include <string.h>

#include "example.h"

enum { SIZE = 12 };

LOOM_ACCEL()
int jacobi(const float *a, const float *b, float *restrict x, float tolerance, int limit) {
  for (int sweep = 1; sweep <= limit; ++sweep) {
    float next[SIZE], change = 0;
    for (int i = 0; i < SIZE; ++i) {
      float rest = b[i];
      for (int j = 0; j < SIZE; ++j)
        if (j != i)
          rest -= a[i * SIZE + j] * x[j];
      next[i] = rest / a[i * SIZE + i];
      change = fmaxf(change, fabsf(next[i] - x[i]));
    }
    memcpy(x, next, sizeof next);
    if (change < tolerance)
      return sweep;
  }
  return -1;
}

int main(void) {
  static float a[SIZE * SIZE], b[SIZE], x[SIZE];
  FILL(a, -1, 2);
  FILL(b, -10, 20);
  for (int i = 0; i < SIZE; ++i)
    a[i * SIZE + i] += SIZE;
  printf("%d sweeps\n", jacobi(a, b, x, 1e-4f, 20));
  SHOW(x);
}
