/* Insertion sort, whose inner loop must not read before the array's start. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void insertion_sort(int *numbers, int n) {
  for (int i = 1; i < n; ++i) {
    int key = numbers[i], j = i - 1;
    while (j >= 0 && numbers[j] > key) {
      numbers[j + 1] = numbers[j];
      --j;
    }
    numbers[j + 1] = key;
  }
}

int main(void) {
  static int numbers[48];
  FILL(numbers, -500, 1000);
  insertion_sort(numbers, 48);
  printf("from %d to %d\n", numbers[0], numbers[47]);
  SHOW(numbers);
}
