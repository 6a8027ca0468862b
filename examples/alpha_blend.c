/* One image laid over another, with each pixel's four channels in a vector type. */
#include <loom/loom.h>
#include <string.h>

#include "example.h"

typedef float pixel __attribute__((vector_size(4 * sizeof(float))));

LOOM_ACCEL()
void alpha_blend(const float *front, float *restrict back, int pixels, float opacity) {
  for (int i = 0; i < pixels; ++i) {
    pixel over, under;
    memcpy(&over, &front[4 * i], sizeof over);
    memcpy(&under, &back[4 * i], sizeof under);
    over *= opacity;
    under = over + under * (1 - over[3]);
    memcpy(&back[4 * i], &under, sizeof under);
  }
}

int main(void) {
  static float front[4 * 200], back[4 * 200];
  FILL(front, 0, 1);
  FILL(back, 0, 1);
  alpha_blend(front, back, 200, 0.75f);
  SHOW(back);
}
