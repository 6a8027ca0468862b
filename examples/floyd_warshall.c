/* Shortest paths between all pairs of nodes. A sum that overflows is no path. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
void floyd_warshall(uint32_t *distance, int n) {
  for (int via = 0; via < n; ++via)
    for (int from = 0; from < n; ++from)
      for (int to = 0; to < n; ++to) {
        uint32_t through;
        if (__builtin_add_overflow(distance[from * n + via], distance[via * n + to], &through))
          continue;
        if (through < distance[from * n + to])
          distance[from * n + to] = through;
      }
}

enum { NODES = 8 };

int main(void) {
  static uint32_t distance[NODES * NODES];
  for (int i = 0; i < NODES * NODES; ++i)
    distance[i] = random_below(3) == 0 ? 1 + random_below(99) : UINT32_MAX;
  for (int node = 0; node < NODES; ++node)
    distance[node * NODES + node] = 0;
  floyd_warshall(distance, NODES);
  SHOW(distance);
}
