/* From a sparse matrix's coordinates to compressed rows: count, sum, and scatter. */
#include <loom/loom.h>
#include <string.h>

#include "example.h"

LOOM_ACCEL()
void coo_to_csr(const int *row, const int *column, int count, int rows, int *restrict row_start, int *restrict sorted) {
  memset(row_start, 0, (rows + 1) * sizeof *row_start);
  for (int k = 0; k < count; ++k)
    ++row_start[row[k]];
  for (int i = 1; i <= rows; ++i)
    row_start[i] += row_start[i - 1];
  for (int k = count - 1; k >= 0; --k)
    sorted[--row_start[row[k]]] = column[k];
}

enum { SIZE = 40, COUNT = 200 };

int main(void) {
  static int row[COUNT], column[COUNT], row_start[SIZE + 1], sorted[COUNT];
  FILL(row, 0, SIZE);
  FILL(column, 0, SIZE);
  coo_to_csr(row, column, COUNT, SIZE, row_start, sorted);
  SHOW(row_start);
  SHOW(sorted);
}
