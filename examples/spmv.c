/* A sparse matrix, in compressed rows, times a vector. Some rows are empty. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void spmv(int rows, const int *row_start, const int *column, const float *value, const float *x, float *restrict y) {
  for (int row = 0; row < rows; ++row) {
    float sum = 0;
    for (int k = row_start[row]; k < row_start[row + 1]; ++k)
      sum += value[k] * x[column[k]];
    y[row] = sum;
  }
}

enum { SIZE = 64, MOST_PER_ROW = 12 };

int main(void) {
  static int row_start[SIZE + 1], column[SIZE * MOST_PER_ROW];
  static float value[SIZE * MOST_PER_ROW], x[SIZE], y[SIZE];
  for (int row = 0; row < SIZE; ++row)
    row_start[row + 1] = row_start[row] + random_below(MOST_PER_ROW + 1);
  FILL(column, 0, SIZE);
  FILL(value, -1, 2);
  FILL(x, 0, 10);
  spmv(SIZE, row_start, column, value, x, y);
  printf("%d non-zeros, y[0] = %.4f, y[%d] = %.4f\n", row_start[SIZE], y[0], SIZE - 1, y[SIZE - 1]);
}
