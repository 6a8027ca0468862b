/* Dense matrix multiplication. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void matmul(const float *restrict a, const float *restrict b, float *restrict c, int rows, int inner, int columns) {
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j) {
      float sum = 0;
      for (int k = 0; k < inner; ++k)
        sum += a[i * inner + k] * b[k * columns + j];
      c[i * columns + j] = sum;
    }
}

int main(void) {
  static float a[12 * 20], b[20 * 16], c[12 * 16];
  FILL(a, -1, 2);
  FILL(b, -1, 2);
  matmul(a, b, c, 12, 20, 16);
  SHOW(c);
}
