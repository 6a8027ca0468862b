/* Two kernels in one program: a vector's length, and scaling to clamped 8-bit numbers. */
#include <loom/loom.h>
#include <math.h>

#include "example.h"

LOOM_ACCEL()
float length(const float *vector, int n) {
  LOOM_REDUCE(+) float squares = 0;
  LOOM_TRIPCOUNT(256)
  for (int i = 0; i < n; ++i)
    squares += vector[i] * vector[i];
  return sqrtf(squares);
}

LOOM_ACCEL("quantize")
void scale_to_bytes(const float *vector, int8_t *restrict bytes, int n, float unit) {
  for (int i = 0; i < n; ++i) {
    float scaled = vector[i] / unit;
    bytes[i] = scaled > 127 ? 127 : scaled < -128 ? -128 : (int8_t)scaled;
  }
}

int main(void) {
  static float vector[256];
  static int8_t bytes[256];
  FILL(vector, -3, 6);
  float unit = length(vector, 256) / 1500;
  scale_to_bytes(vector, bytes, 256, unit);
  SHOW(bytes);
}
