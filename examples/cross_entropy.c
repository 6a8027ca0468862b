/* A classifier's mean cross-entropy loss, from its logits. Samples without a label are left out. */
#include <loom/loom.h>
#include <math.h>

#include "example.h"

LOOM_ACCEL()
float cross_entropy(const float *logits, const int *labels, int samples, int classes) {
  float loss = 0;
  int counted = 0;
  for (int i = 0; i < samples; ++i) {
    if (labels[i] < 0)
      continue;
    const float *row = &logits[i * classes];
    float greatest = row[0], total = 0;
    for (int c = 1; c < classes; ++c)
      greatest = fmaxf(greatest, row[c]);
    for (int c = 0; c < classes; ++c)
      total += expf(row[c] - greatest);
    loss += logf(total) + greatest - row[labels[i]];
    ++counted;
  }
  return counted ? loss / counted : 0;
}

enum { SAMPLES = 40, CLASSES = 10 };

int main(void) {
  static float logits[SAMPLES * CLASSES];
  static int labels[SAMPLES];
  FILL(logits, -4, 8);
  FILL(labels, -2, CLASSES + 2);
  printf("%.6f\n", cross_entropy(logits, labels, SAMPLES, CLASSES));
}
