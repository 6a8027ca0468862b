/* Changing a signal's sample rate by linear interpolation, until the input runs out. */
#include <loom/loom.h>
#include <math.h>

#include "example.h"

LOOM_ACCEL()
int resample(const float *in, int n, float *restrict out, int capacity, float step) {
  for (int i = 0; i < capacity; ++i) {
    float position = i * step, whole = floorf(position);
    int left = (int)whole;
    if (left + 1 >= n)
      return i;
    out[i] = in[left] + (position - whole) * (in[left + 1] - in[left]);
  }
  return capacity;
}

int main(void) {
  static float in[294], out[400];
  FILL(in, -1, 2);
  printf("%d samples\n", resample(in, 294, out, 400, 44100.0f / 48000));
  SHOW(out);
}
