/* Updating the weights of edges in a graph in compressed rows. Some of the edges do not exist. */
#include <loom/loom.h>

#include "example.h"

struct update {
  int from, to;
  float weight;
};

LOOM_ACCEL()
int edge_update(const int *edge_start, const int *target, float *restrict weight, const struct update *updates, int n) {
  int applied = 0;
  for (int i = 0; i < n; ++i) {
    struct update update = updates[i];
    LOOM_TRIPCOUNT(4)
    for (int edge = edge_start[update.from]; edge < edge_start[update.from + 1]; ++edge)
      if (target[edge] == update.to) {
        weight[edge] = update.weight;
        ++applied;
        break;
      }
  }
  return applied;
}

enum { NODES = 16, MOST_EDGES = 8, UPDATES = 100 };

int main(void) {
  static int edge_start[NODES + 1], target[NODES * MOST_EDGES];
  static float weight[NODES * MOST_EDGES];
  static struct update updates[UPDATES];
  for (int node = 0; node < NODES; ++node)
    edge_start[node + 1] = edge_start[node] + random_below(MOST_EDGES + 1);
  FILL(target, 0, NODES);
  FILL(weight, 1, 9);
  for (int i = 0; i < UPDATES; ++i) {
    updates[i].from = random_below(NODES);
    updates[i].to = random_below(NODES);
    updates[i].weight = random_below(80) / 8.0f;
  }
  printf("%d of %d updates applied\n", edge_update(edge_start, target, weight, updates, UPDATES), UPDATES);
  SHOW(weight);
}
