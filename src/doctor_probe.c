/* The program that `loom doctor` runs. */
#include <loom/loom.h>

LOOM_ACCEL()
int sum(const int *numbers, int count) {
  int total = 0;
  for (int i = 0; i < count; ++i)
    total += numbers[i];
  return total;
}

int main(void) { return sum((int[]){1, 2, 3}, 3) != 6; }
