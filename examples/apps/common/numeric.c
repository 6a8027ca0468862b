#include "numeric.h"

#include <math.h>

float dot(const float *a, const float *b, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i)
    sum += a[i] * b[i];
  return sum;
}

float relu(float x) { return x > 0 ? x : 0; }

void softmax(float *scores, int n) {
  float greatest = -INFINITY, total = 0;
  for (int i = 0; i < n; ++i)
    greatest = fmaxf(greatest, scores[i]);
  for (int i = 0; i < n; ++i) {
    scores[i] = expf(scores[i] - greatest);
    total += scores[i];
  }
  for (int i = 0; i < n; ++i)
    scores[i] /= total;
}
