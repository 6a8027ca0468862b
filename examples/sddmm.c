/* Sampled dense matrix multiplication: the product's elements only where a sparse matrix has one. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void sddmm(const int *row, const int *column, float *restrict value, int count, const float *a, const float *b,
           int rank) {
  LOOM_PARALLEL(4)
  for (int k = 0; k < count; ++k) {
    float sum = 0;
    for (int r = 0; r < rank; ++r)
      sum += a[row[k] * rank + r] * b[column[k] * rank + r];
    value[k] *= sum;
  }
}

enum { SIZE = 32, RANK = 12, COUNT = 102 };

int main(void) {
  static int row[COUNT], column[COUNT];
  static float value[COUNT], a[SIZE * RANK], b[SIZE * RANK];
  FILL(row, 0, SIZE);
  FILL(column, 0, SIZE);
  FILL(value, 1, 4);
  FILL(a, -1, 2);
  FILL(b, -1, 2);
  sddmm(row, column, value, COUNT, a, b, RANK);
  SHOW(value);
}
