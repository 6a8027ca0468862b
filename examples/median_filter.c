/* The median of each three neighbouring samples, from minima and maxima alone. */
#include <loom/loom.h>
#include <math.h>

#include "example.h"

static float median(float a, float b, float c) { return fmaxf(fminf(a, b), fminf(fmaxf(a, b), c)); }

LOOM_ACCEL()
void median_filter(const float *in, float *restrict out, int n) {
  out[0] = in[0];
  LOOM_UNROLL(2)
  for (int i = 1; i < n - 1; ++i)
    out[i] = median(in[i - 1], in[i], in[i + 1]);
  out[n - 1] = in[n - 1];
}

int main(void) {
  static float in[501], out[501];
  FILL(in, 20, 2);
  for (int i = 7; i < 501; i += 23)
    in[i] = 1000;
  median_filter(in, out, 501);
  SHOW(out);
}
