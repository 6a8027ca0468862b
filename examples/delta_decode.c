/* Adaptive delta decoding of audio: four bits to a sample, with the step sizes in constant tables. */
#include <loom/loom.h>

#include "example.h"

static const int16_t STEP[16] = {8, 13, 21, 34, 55, 89, 144, 233, 377, 610, 987, 1597, 2584, 4181, 6765, 10946};
static const int8_t ADAPT[8] = {-2, -1, -1, -1, 0, 1, 1, 2};

static int clamp(int x, int least, int most) { return x < least ? least : x > most ? most : x; }

LOOM_ACCEL()
void delta_decode(const uint8_t *codes, int16_t *restrict samples, int n) {
  int level = 0, scale = 0;
  for (int i = 0; i < n; ++i) {
    int code = i % 2 ? codes[i / 2] >> 4 : codes[i / 2] & 15;
    int delta = STEP[scale] * (2 * (code & 7) + 1) >> 3;
    level = clamp(code & 8 ? level - delta : level + delta, INT16_MIN, INT16_MAX);
    scale = clamp(scale + ADAPT[code & 7], 0, 15);
    samples[i] = level;
  }
}

int main(void) {
  static uint8_t codes[200];
  static int16_t samples[400];
  FILL(codes, 0, 256);
  delta_decode(codes, samples, 400);
  SHOW(samples);
}
