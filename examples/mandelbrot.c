/* Escape times of the Mandelbrot set: a do-while loop on doubles, with two ways out. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void mandelbrot(uint8_t *restrict counts, int width, int height, double step, int limit) {
  for (int row = 0; row < height; ++row)
    for (int column = 0; column < width; ++column) {
      double re = column * step - 2, im = row * step - 1, x = 0, y = 0, xx = 0, yy = 0;
      int count = 0;
      do {
        y = 2 * x * y + im;
        x = xx - yy + re;
        xx = x * x;
        yy = y * y;
      } while (++count < limit && xx + yy <= 4);
      counts[row * width + column] = count;
    }
}

int main(void) {
  static uint8_t counts[12 * 18];
  mandelbrot(counts, 18, 12, 1.0 / 6, 30);
  SHOW(counts);
}
