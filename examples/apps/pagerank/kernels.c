#include <loom/loom.h>
#include <math.h>

#include "pagerank.h"

LOOM_ACCEL()
float share_ranks(const struct graph *graph, const float *rank, float *restrict share) {
  float stranded = 0;
  for (int page = 0; page < graph->pages; ++page)
    if (graph->out_degree[page] > 0)
      share[page] = rank[page] / graph->out_degree[page];
    else
      stranded += rank[page];
  return stranded;
}

LOOM_ACCEL()
float gather_ranks(const struct graph *graph, const float *share, float *restrict rank, float base, float damping) {
  float moved = 0;
  for (int page = 0; page < graph->pages; ++page) {
    float next = base + damping * sum_over_sources(graph, page, share);
    moved += fabsf(next - rank[page]);
    rank[page] = next;
  }
  return moved;
}
