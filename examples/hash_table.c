/* Counting keys in a hash table with linear probing. The second launch finds the table full. */
#include <loom/loom.h>

#include "example.h"

enum { BITS = 6, SLOTS = 1 << BITS };

struct slot {
  uint32_t key, count;
};

LOOM_ACCEL()
int hash_table(const uint32_t *keys, int n, struct slot *restrict table) {
  for (int i = 0; i < n; ++i) {
    uint32_t at = keys[i] * 2654435761u >> (32 - BITS);
    for (int probes = 1; table[at].count && table[at].key != keys[i]; ++probes) {
      if (probes == SLOTS)
        return i;
      at = (at + 1) % SLOTS;
    }
    table[at].key = keys[i];
    ++table[at].count;
  }
  return n;
}

int main(void) {
  static uint32_t keys[100];
  static struct slot table[SLOTS];
  FILL(keys, 1000, 56);
  printf("%d keys counted\n", hash_table(keys, 100, table));
  FILL(keys, 0, 1000000);
  printf("%d keys counted\n", hash_table(keys, 100, table));
  SHOW(table);
}
