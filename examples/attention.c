/* Scaled dot-product attention: each query's scores, their softmax, and the values mixed by it. */
#include <loom/loom.h>
#include <math.h>

#include "example.h"

enum { TOKENS = 12, WIDTH = 8 };

LOOM_ACCEL()
void attention(const float *query, const float *key, const float *value, float *restrict out, float scale) {
  for (int i = 0; i < TOKENS; ++i) {
    float weight[TOKENS], greatest = -INFINITY, total = 0;
    for (int j = 0; j < TOKENS; ++j) {
      float score = 0;
      for (int d = 0; d < WIDTH; ++d)
        score += query[i * WIDTH + d] * key[j * WIDTH + d];
      weight[j] = score * scale;
      greatest = fmaxf(greatest, weight[j]);
    }
    for (int j = 0; j < TOKENS; ++j) {
      weight[j] = expf(weight[j] - greatest);
      total += weight[j];
    }
    for (int d = 0; d < WIDTH; ++d) {
      float sum = 0;
      for (int j = 0; j < TOKENS; ++j)
        sum += weight[j] * value[j * WIDTH + d];
      out[i * WIDTH + d] = sum / total;
    }
  }
}

int main(void) {
  static float query[TOKENS * WIDTH], key[TOKENS * WIDTH], value[TOKENS * WIDTH], out[TOKENS * WIDTH];
  FILL(query, -2, 4);
  FILL(key, -2, 4);
  FILL(value, -1, 2);
  attention(query, key, value, out, 1 / sqrtf(WIDTH));
  printf("out[0] = %.4f\n", out[0]);
  SHOW(out);
}
