/* Radix sort of 16-bit keys, four bits to a pass, with the counts in a local array. */
#include <loom/loom.h>
#include <string.h>

#include "example.h"

LOOM_ACCEL()
void radix_sort(uint16_t *restrict keys, uint16_t *restrict spare, int n) {
  for (int shift = 0; shift < 16; shift += 4) {
    int place[16] = {0};
    for (int i = 0; i < n; ++i)
      ++place[keys[i] >> shift & 15];
    for (int digit = 0, total = 0; digit < 16; ++digit) {
      int count = place[digit];
      place[digit] = total;
      total += count;
    }
    for (int i = 0; i < n; ++i)
      spare[place[keys[i] >> shift & 15]++] = keys[i];
    memcpy(keys, spare, n * sizeof *keys);
  }
}

int main(void) {
  static uint16_t keys[96], spare[96];
  FILL(keys, 0, 65536);
  radix_sort(keys, spare, 96);
  printf("from %d to %d\n", keys[0], keys[95]);
  SHOW(keys);
}
