/* The dot product of two sparse vectors, each a sorted list of entries. */
#include <loom/loom.h>

#include "example.h"

struct entry {
  int index;
  float value;
};

LOOM_ACCEL()
float sparse_dot(const struct entry *a, int a_count, const struct entry *b, int b_count) {
  float sum = 0;
  int i = 0, j = 0;
  while (i < a_count && j < b_count) {
    if (a[i].index < b[j].index)
      ++i;
    else if (a[i].index > b[j].index)
      ++j;
    else
      sum += a[i++].value * b[j++].value;
  }
  return sum;
}

static void scatter(struct entry *entries, int count) {
  for (int i = 0, index = 0; i < count; ++i) {
    index += 1 + random_below(4);
    entries[i] = (struct entry){index, random_below(64) / 16.0f - 2};
  }
}

int main(void) {
  static struct entry a[150], b[120];
  scatter(a, 150);
  scatter(b, 120);
  printf("%.4f\n", sparse_dot(a, 150, b, 120));
}
