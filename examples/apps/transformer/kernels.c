#include <loom/loom.h>
#include <math.h>

#include "numeric.h"
#include "transformer.h"

static float output_of(const struct layer *layer, int unit, const float *in) {
  return layer->bias[unit] + dot(&layer->weight[unit * layer->inputs], in, layer->inputs);
}

LOOM_ACCEL()
void layer_norm(const struct norm *norm, const float *in, float *restrict out, int tokens, int width) {
  for (int token = 0; token < tokens; ++token) {
    const float *row = &in[token * width];
    float sum = 0, squares = 0;
    for (int i = 0; i < width; ++i)
      sum += row[i];
    float mean = sum / width;
    for (int i = 0; i < width; ++i)
      squares += (row[i] - mean) * (row[i] - mean);
    float scale = 1 / sqrtf(squares / width + 1e-5f);
    for (int i = 0; i < width; ++i)
      out[token * width + i] = (row[i] - mean) * scale * norm->gain[i] + norm->bias[i];
  }
}

LOOM_ACCEL()
void linear(const struct layer *layer, const float *in, float *restrict out, int tokens) {
  for (int token = 0; token < tokens; ++token)
    for (int unit = 0; unit < layer->outputs; ++unit)
      out[token * layer->outputs + unit] = output_of(layer, unit, &in[token * layer->inputs]);
}

LOOM_ACCEL()
void attend(const float *query, const float *key, const float *value, float *restrict out, int tokens, int width) {
  float scale = 1 / sqrtf(width);
  for (int token = 0; token < tokens; ++token) {
    float weight[MOST_TOKENS];
    for (int seen = 0; seen <= token; ++seen)
      weight[seen] = scale * dot(&query[token * width], &key[seen * width], width);
    softmax(weight, token + 1);
    for (int i = 0; i < width; ++i) {
      float sum = 0;
      for (int seen = 0; seen <= token; ++seen)
        sum += weight[seen] * value[seen * width + i];
      out[token * width + i] = sum;
    }
  }
}

LOOM_ACCEL()
void feed_forward(const struct layer *up, const struct layer *down, const float *in, float *restrict stream,
                  int tokens) {
  for (int token = 0; token < tokens; ++token) {
    float hidden[MOST_WIDTH];
    for (int unit = 0; unit < up->outputs; ++unit)
      hidden[unit] = relu(output_of(up, unit, &in[token * up->inputs]));
    for (int unit = 0; unit < down->outputs; ++unit)
      stream[token * down->outputs + unit] += output_of(down, unit, hidden);
  }
}
