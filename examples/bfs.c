/* Breadth-first search of a graph in compressed rows. The loop's bound grows as it runs. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
int bfs(const int *edge_start, const int *target, int *restrict depth, int *restrict queue, int source) {
  int tail = 1;
  queue[0] = source;
  depth[source] = 0;
  for (int head = 0; head < tail; ++head) {
    int node = queue[head];
    for (int edge = edge_start[node]; edge < edge_start[node + 1]; ++edge)
      if (depth[target[edge]] < 0) {
        depth[target[edge]] = depth[node] + 1;
        queue[tail++] = target[edge];
      }
  }
  return tail;
}

enum { NODES = 80, MOST_EDGES = 5 };

int main(void) {
  static int edge_start[NODES + 1], target[NODES * MOST_EDGES], depth[NODES], queue[NODES];
  for (int node = 0; node < NODES; ++node) {
    edge_start[node + 1] = edge_start[node] + 1 + random_below(MOST_EDGES);
    depth[node] = -1;
  }
  FILL(target, 0, NODES);
  printf("%d nodes reached\n", bfs(edge_start, target, depth, queue, 0));
  SHOW(depth);
}
