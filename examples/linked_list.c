/* Walking a linked list of structs, and keeping the items that pass a test. */
#include <loom/loom.h>

#include "example.h"

struct item {
  signed char priority;
  float weight;
  struct item *next;
};

LOOM_ACCEL()
int linked_list(const struct item *item, signed char least, float *restrict weights) {
  int kept = 0;
  for (; item; item = item->next)
    if (item->priority >= least)
      weights[kept++] = item->weight;
  return kept;
}

int main(void) {
  static struct item items[101];
  static float weights[101];
  for (int i = 0, at = 0; i < 101; ++i, at = (at + 37) % 101) {
    items[at].priority = (int)random_below(200) - 100;
    items[at].weight = i * 0.25f;
    items[at].next = i < 100 ? &items[(at + 37) % 101] : NULL;
  }
  printf("%d\n", linked_list(items, -20, weights));
  SHOW(weights);
}
