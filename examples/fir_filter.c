/* A finite impulse response filter, which takes the samples before the first as zero. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void fir_filter(const float *input, const float *taps, float *restrict output, int n, int tap_count) {
  for (int i = 0; i < n; ++i) {
    float sum = 0;
    for (int k = 0; k < tap_count; ++k)
      if (i - k >= 0)
        sum += taps[k] * input[i - k];
    output[i] = sum;
  }
}

int main(void) {
  static float input[128], taps[12], output[128];
  FILL(input, -1, 2);
  FILL(taps, 0, 0.2);
  fir_filter(input, taps, output, 128, 12);
  SHOW(output);
}
