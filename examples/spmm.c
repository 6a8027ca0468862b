/* A sparse matrix, in compressed rows, times a dense one, in double precision. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void spmm(int rows, int width, const int *row_start, const int *column, const double *value, const double *b,
          double *restrict c) {
  for (int row = 0; row < rows; ++row) {
    for (int j = 0; j < width; ++j)
      c[row * width + j] = 0;
    for (int k = row_start[row]; k < row_start[row + 1]; ++k) {
      double scale = value[k];
      const double *b_row = b + column[k] * width;
      for (int j = 0; j < width; ++j)
        c[row * width + j] += scale * b_row[j];
    }
  }
}

enum { SIZE = 20, WIDTH = 9, MOST_PER_ROW = 5 };

int main(void) {
  static int row_start[SIZE + 1], column[SIZE * MOST_PER_ROW];
  static double value[SIZE * MOST_PER_ROW], b[SIZE * WIDTH], c[SIZE * WIDTH];
  for (int row = 0; row < SIZE; ++row)
    row_start[row + 1] = row_start[row] + random_below(MOST_PER_ROW + 1);
  FILL(column, 0, SIZE);
  FILL(value, -1, 2);
  FILL(b, -5, 10);
  FILL(c, 1, 1);
  spmm(SIZE, WIDTH, row_start, column, value, b, c);
  SHOW(c);
}
