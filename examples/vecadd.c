/* Element-wise addition. With `restrict`, no iteration waits for another. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void vecadd(const float *restrict a, const float *restrict b, float *restrict sum, int n) {
  for (int i = 0; i < n; ++i)
    sum[i] = a[i] + b[i];
}

int main(void) {
  static float a[1024], b[1024], sum[1024];
  FILL(a, -1, 2);
  FILL(b, -100, 200);
  vecadd(a, b, sum, 1024);
  vecadd(a, b, sum, 0);
  SHOW(sum);
}
