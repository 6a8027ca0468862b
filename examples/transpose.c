/* Matrix transposition in tiles, some of which are cut short at the edges. */
#include <loom/loom.h>

#include "example.h"

enum { TILE = 8 };

static int smaller(int a, int b) { return a < b ? a : b; }

LOOM_ACCEL()
void transpose(const float *in, float *restrict out, int rows, int columns) {
  for (int top = 0; top < rows; top += TILE)
    for (int left = 0; left < columns; left += TILE)
      for (int i = top; i < smaller(top + TILE, rows); ++i)
        for (int j = left; j < smaller(left + TILE, columns); ++j)
          out[j * rows + i] = in[i * columns + j];
}

int main(void) {
  static float in[20 * 27], out[27 * 20];
  FILL(in, -1, 2);
  transpose(in, out, 20, 27);
  SHOW(out);
}
