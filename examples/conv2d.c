/* Two-dimensional convolution: four nested loops. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void conv2d(const float *image, const float *weights, float *restrict out, int height, int width, int side) {
  int out_width = width - side + 1;
  for (int y = 0; y <= height - side; ++y)
    for (int x = 0; x < out_width; ++x) {
      float sum = 0;
      for (int dy = 0; dy < side; ++dy)
        for (int dx = 0; dx < side; ++dx)
          sum += image[(y + dy) * width + x + dx] * weights[dy * side + dx];
      out[y * out_width + x] = sum;
    }
}

int main(void) {
  static float image[14 * 18], weights[3 * 3], out[12 * 16];
  FILL(image, 0, 255);
  FILL(weights, -1, 2);
  conv2d(image, weights, out, 14, 18, 3);
  SHOW(out);
}
