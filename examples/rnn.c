/* A recurrent layer with tanh, whose next state is gathered in a local array. */
#include <loom/loom.h>
#include <math.h>
#include <string.h>

#include "example.h"

enum { UNITS = 12, STEPS = 16 };

struct layer {
  float recurrent[UNITS][UNITS], input[UNITS], bias[UNITS];
};

LOOM_ACCEL()
void rnn(const struct layer *layer, const float *signal, int steps, float *restrict state) {
  for (int step = 0; step < steps; ++step) {
    float next[UNITS];
    for (int i = 0; i < UNITS; ++i) {
      float sum = layer->bias[i] + layer->input[i] * signal[step];
      for (int j = 0; j < UNITS; ++j)
        sum += layer->recurrent[i][j] * state[j];
      next[i] = tanhf(sum);
    }
    memcpy(state, next, sizeof next);
  }
}

int main(void) {
  static struct layer layer;
  static float signal[STEPS], state[UNITS];
  for (int i = 0; i < UNITS; ++i)
    FILL(layer.recurrent[i], -0.4, 0.8);
  FILL(layer.input, -1, 2);
  FILL(layer.bias, -0.1, 0.2);
  FILL(signal, -1, 2);
  rnn(&layer, signal, STEPS, state);
  printf("state[0] = %.4f\n", state[0]);
  SHOW(state);
}
