/* Binary search for many keys, leaving the inner loop as soon as one is found. */
#include <loom/loom.h>

#include "example.h"

static int find(const int *sorted, int n, int key) {
  int low = 0, high = n - 1;
  while (low <= high) {
    int middle = low + (high - low) / 2;
    if (sorted[middle] == key)
      return middle;
    if (sorted[middle] < key)
      low = middle + 1;
    else
      high = middle - 1;
  }
  return -1;
}

LOOM_ACCEL()
void binary_search(const int *sorted, int n, const int *keys, int *restrict found, int key_count) {
  for (int i = 0; i < key_count; ++i)
    found[i] = find(sorted, n, keys[i]);
}

int main(void) {
  static int sorted[200], keys[50], found[50];
  for (int i = 1; i < 200; ++i)
    sorted[i] = sorted[i - 1] + 1 + random_below(3);
  FILL(keys, -10, 450);
  binary_search(sorted, 200, keys, found, 50);
  SHOW(found);
}
