/* Indirect updates, many of which hit the same element. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void scatter_add(double *totals, const uint16_t *index, const double *amount, int n) {
  for (int i = 0; i < n; ++i)
    totals[index[i]] += amount[i];
}

int main(void) {
  static double totals[7], amount[300];
  static uint16_t index[300];
  FILL(index, 0, 7);
  FILL(amount, -1e6, 2e6);
  scatter_add(totals, index, amount, 300);
  SHOW(totals);
}
