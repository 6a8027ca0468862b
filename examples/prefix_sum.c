/* A running sum in place: each iteration reads what the last one wrote. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void prefix_sum(int64_t *numbers, int n) {
  for (int i = 1; i < n; ++i)
    numbers[i] += numbers[i - 1];
}

int main(void) {
  static int64_t numbers[300];
  FILL(numbers, -1e12, 3e12);
  prefix_sum(numbers, 300);
  printf("%lld\n", (long long)numbers[299]);
}
