/* A fully connected layer in 8-bit integers, with its input in banks and its inner loop unrolled. */
#include <loom/loom.h>

#include "example.h"

enum { INPUTS = 64, OUTPUTS = 24 };

LOOM_ACCEL()
void quantized_dense(const int8_t *weights, const int32_t *bias, const uint8_t *in, int zero, uint8_t *restrict out) {
  LOOM_MEMORY_BANK(4) int16_t centred[INPUTS];
  for (int i = 0; i < INPUTS; ++i)
    centred[i] = in[i] - zero;
  for (int unit = 0; unit < OUTPUTS; ++unit) {
    LOOM_REDUCE(+) int32_t sum = bias[unit];
    LOOM_UNROLL(4)
    for (int i = 0; i < INPUTS; ++i)
      sum += weights[unit * INPUTS + i] * centred[i];
    out[unit] = sum < 0 ? 0 : sum >> 8 > 255 ? 255 : sum >> 8;
  }
}

int main(void) {
  static int8_t weights[OUTPUTS * INPUTS];
  static int32_t bias[OUTPUTS];
  static uint8_t in[INPUTS], out[OUTPUTS];
  FILL(weights, -127, 254);
  FILL(bias, 0, 30000);
  FILL(in, 0, 256);
  quantized_dense(weights, bias, in, 128, out);
  SHOW(out);
}
