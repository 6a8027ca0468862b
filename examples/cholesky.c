/* Cholesky factorisation in place, which gives up on a matrix that is not positive definite. */
#include <loom/loom.h>
#include <math.h>
#include <stdbool.h>

#include "example.h"

LOOM_ACCEL()
bool cholesky(double *a, int n) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j <= i; ++j) {
      double rest = a[i * n + j];
      for (int k = 0; k < j; ++k)
        rest -= a[i * n + k] * a[j * n + k];
      if (j == i && rest <= 0)
        return false;
      a[i * n + j] = j == i ? sqrt(rest) : rest / a[j * n + j];
    }
  return true;
}

enum { SIZE = 12 };

int main(void) {
  static double a[SIZE * SIZE], indefinite[] = {1, 2, 2, 1};
  FILL(a, -1, 2);
  for (int i = 0; i < SIZE; ++i)
    a[i * SIZE + i] += SIZE + 1;
  puts(cholesky(a, SIZE) ? "factored" : "not positive definite");
  puts(cholesky(indefinite, 2) ? "factored" : "not positive definite");
  SHOW(a);
}
