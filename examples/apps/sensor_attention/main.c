/* Fuses sensors that measure the same quantity. In each frame, attention turns away from those that are noisy. */
#include <math.h>
#include <stdio.h>

#include "numeric.h"
#include "pipeline.h"
#include "reader.h"

enum { MOST_SAMPLES = MOST_FRAMES * FRAME };

int main(int argc, char **argv) {
  static float taps[TAPS], basis[FEATURES * FRAME], query[FEATURES];
  static float raw[SENSORS * MOST_SAMPLES], smooth[SENSORS * MOST_SAMPLES], fused[MOST_SAMPLES];
  static float features[SENSORS * MOST_FRAMES * FEATURES], weights[MOST_FRAMES * SENSORS];

  struct reader reader = reader_open(argc, argv);
  int frames = read_int(&reader, "the number of frames", 1, MOST_FRAMES), samples = frames * FRAME;
  read_floats(&reader, "a tap of the filter", taps, TAPS);
  read_floats(&reader, "an element of the basis", basis, FEATURES * FRAME);
  read_floats(&reader, "an element of the query", query, FEATURES);
  read_floats(&reader, "a sample", raw, SENSORS * samples);
  reader_close(&reader);

  filter(taps, raw, smooth, samples);
  project(basis, smooth, features, frames);
  attend(query, features, weights, frames);
  fuse(weights, smooth, fused, samples);

  for (int sensor = 0; sensor < SENSORS; ++sensor) {
    float total = 0;
    for (int frame = 0; frame < frames; ++frame)
      total += weights[frame * SENSORS + sensor];
    printf("sensor %d: mean weight %.4f\n", sensor, total / frames);
  }
  printf("%d samples fused: root mean square %.5f\n", samples, sqrtf(dot(fused, fused, samples) / samples));
}
