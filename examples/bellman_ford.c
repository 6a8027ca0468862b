/* Shortest paths from one node, by relaxing a list of edges until nothing changes. */
#include <limits.h>
#include <loom/loom.h>
#include <stdbool.h>

#include "example.h"

struct edge {
  uint16_t from, to;
  int length;
};

LOOM_ACCEL()
int bellman_ford(const struct edge *edges, int count, int *restrict distance, int nodes) {
  for (int pass = 1; pass <= nodes; ++pass) {
    bool changed = false;
    for (const struct edge *edge = edges; edge < edges + count; ++edge) {
      if (distance[edge->from] == INT_MAX)
        continue;
      int through = distance[edge->from] + edge->length;
      if (through < distance[edge->to]) {
        distance[edge->to] = through;
        changed = true;
      }
    }
    if (!changed)
      return pass;
  }
  return -1;
}

enum { NODES = 32, EDGES = 120 };

int main(void) {
  static struct edge edges[EDGES];
  static int distance[NODES];
  for (int i = 0; i < EDGES; ++i) {
    edges[i].from = i % NODES;
    edges[i].to = random_below(NODES);
    edges[i].length = 1 + random_below(50);
  }
  for (int node = 1; node < NODES; ++node)
    distance[node] = INT_MAX;
  printf("%d passes\n", bellman_ford(edges, EDGES, distance, NODES));
  SHOW(distance);
}
