#include <loom/loom.h>

#include "numeric.h"
#include "pipeline.h"

LOOM_ACCEL()
void filter(const float *taps, const float *raw, float *restrict smooth, int samples) {
  for (int sensor = 0; sensor < SENSORS; ++sensor)
    for (int i = 0; i < samples; ++i) {
      float sum = 0;
      for (int tap = 0; tap < TAPS; ++tap)
        sum += taps[tap] * raw[sensor * samples + (i > tap ? i - tap : 0)];
      smooth[sensor * samples + i] = sum;
    }
}

LOOM_ACCEL()
void project(const float *basis, const float *smooth, float *restrict features, int frames) {
  for (int frame = 0; frame < SENSORS * frames; ++frame)
    for (int feature = 0; feature < FEATURES; ++feature)
      features[frame * FEATURES + feature] = relu(dot(&basis[feature * FRAME], &smooth[frame * FRAME], FRAME));
}

LOOM_ACCEL()
void attend(const float *query, const float *features, float *restrict weights, int frames) {
  for (int frame = 0; frame < frames; ++frame) {
    float *scores = &weights[frame * SENSORS];
    for (int sensor = 0; sensor < SENSORS; ++sensor)
      scores[sensor] = dot(query, &features[(sensor * frames + frame) * FEATURES], FEATURES);
    softmax(scores, SENSORS);
  }
}

LOOM_ACCEL()
void fuse(const float *weights, const float *smooth, float *restrict fused, int samples) {
  for (int i = 0; i < samples; ++i) {
    float sum = 0;
    for (int sensor = 0; sensor < SENSORS; ++sensor)
      sum += weights[i / FRAME * SENSORS + sensor] * smooth[sensor * samples + i];
    fused[i] = sum;
  }
}
