/* y += a * x, on arrays that may overlap, and in the second launch do. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void saxpy(float a, const float *x, float *y, int n) {
  for (int i = 0; i < n; ++i)
    y[i] += a * x[i];
}

int main(void) {
  static float x[200], y[200];
  FILL(x, -1, 2);
  FILL(y, -1, 2);
  saxpy(1.5f, x, y, 200);
  saxpy(0.5f, y, y + 1, 199);
  SHOW(y);
}
