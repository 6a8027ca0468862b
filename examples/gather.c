/* Indirect reads, with a bounds check that guards the load. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void gather(const int *table, unsigned size, const unsigned *index, int *restrict out, unsigned n) {
  for (unsigned i = 0; i < n; ++i)
    out[i] = index[i] < size ? table[index[i]] : -1;
}

int main(void) {
  static int table[100], out[400];
  static unsigned index[400];
  FILL(table, -1000, 2000);
  FILL(index, 0, 120);
  index[7] = 0xf0000000;
  gather(table, 100, index, out, 400);
  SHOW(out);
}
