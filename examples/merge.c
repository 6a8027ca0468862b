/* Merging two sorted arrays, by moving pointers. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
short *merge(const short *a, const short *a_end, const short *b, const short *b_end, short *restrict out) {
  while (a != a_end && b != b_end)
    *out++ = *b < *a ? *b++ : *a++;
  while (a != a_end)
    *out++ = *a++;
  while (b != b_end)
    *out++ = *b++;
  return out;
}

int main(void) {
  static short a[90], b[70], out[160];
  for (int i = 1; i < 90; ++i)
    a[i] = a[i - 1] + random_below(9);
  for (int i = 1; i < 70; ++i)
    b[i] = b[i - 1] + random_below(7);
  printf("%td\n", merge(a, a + 90, b, b + 70, out) - out);
  SHOW(out);
}
