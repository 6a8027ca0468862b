/* Counting a graph's connected components, with disjoint sets whose paths are halved on the way. */
#include <loom/loom.h>

#include "example.h"

static int root_of(int *parent, int node) {
  while (parent[node] != node) {
    parent[node] = parent[parent[node]];
    node = parent[node];
  }
  return node;
}

LOOM_ACCEL()
int union_find(const int *from, const int *to, int edges, int *restrict parent, int nodes) {
  for (int node = 0; node < nodes; ++node)
    parent[node] = node;
  int components = nodes;
  for (int edge = 0; edge < edges; ++edge) {
    int a = root_of(parent, from[edge]);
    int b = root_of(parent, to[edge]);
    if (a != b) {
      parent[a] = b;
      --components;
    }
  }
  return components;
}

enum { NODES = 100, EDGES = 90 };

int main(void) {
  static int from[EDGES], to[EDGES], parent[NODES];
  FILL(from, 0, NODES);
  FILL(to, 0, NODES);
  printf("%d components\n", union_find(from, to, EDGES, parent, NODES));
  SHOW(parent);
}
