/* Heapsort, with one function that both builds the heap and restores it. */
#include <loom/loom.h>

#include "example.h"

static void sift_down(int *heap, int size, int at, int key) {
  for (int child = 2 * at + 1; child < size; child = 2 * at + 1) {
    if (child + 1 < size && heap[child + 1] > heap[child])
      ++child;
    if (heap[child] <= key)
      break;
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = key;
}

LOOM_ACCEL()
void heap_sort(int *keys, int n) {
  for (int at = n / 2 - 1; at >= 0; --at)
    sift_down(keys, n, at, keys[at]);
  for (int last = n - 1; last > 0; --last) {
    int key = keys[last];
    keys[last] = keys[0];
    sift_down(keys, last, 0, key);
  }
}

int main(void) {
  static int keys[64];
  FILL(keys, -1000, 2000);
  heap_sort(keys, 64);
  printf("from %d to %d\n", keys[0], keys[63]);
  SHOW(keys);
}
