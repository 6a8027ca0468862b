/* The element of a given rank, found by partitioning only the side that holds it. */
#include <loom/loom.h>

#include "example.h"

static void swap(float *a, float *b) {
  float old = *a;
  *a = *b;
  *b = old;
}

LOOM_ACCEL()
float quickselect(float *values, int n, int rank) {
  int low = 0, high = n - 1;
  for (;;) {
    float pivot = values[high];
    int split = low;
    for (int i = low; i < high; ++i)
      if (values[i] < pivot)
        swap(&values[i], &values[split++]);
    swap(&values[split], &values[high]);
    if (split == rank)
      return pivot;
    if (split < rank)
      low = split + 1;
    else
      high = split - 1;
  }
}

int main(void) {
  static float values[151];
  FILL(values, 0, 100);
  printf("median %.4f\n", quickselect(values, 151, 75));
  SHOW(values);
}
