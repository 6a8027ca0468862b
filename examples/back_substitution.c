/* Solving an upper triangular system, from the last row to the first. */
#include <loom/loom.h>

#include "example.h"

enum { SIZE = 24 };

LOOM_ACCEL()
void back_substitution(const double upper[SIZE][SIZE], const double *b, double *restrict x) {
  for (int row = SIZE - 1; row >= 0; --row) {
    double rest = b[row];
    for (int column = row + 1; column < SIZE; ++column)
      rest -= upper[row][column] * x[column];
    x[row] = rest / upper[row][row];
  }
}

int main(void) {
  static double upper[SIZE][SIZE], b[SIZE], x[SIZE];
  for (int row = 0; row < SIZE; ++row) {
    FILL(upper[row], -1, 2);
    upper[row][row] += 4;
  }
  FILL(b, -10, 20);
  back_substitution(upper, b, x);
  printf("x[0] = %.6f\n", x[0]);
  SHOW(x);
}
