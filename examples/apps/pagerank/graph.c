#include <string.h>

#include "pagerank.h"

void build_graph(struct graph *graph, int pages, const struct link *links, int count) {
  memset(graph, 0, sizeof *graph);
  graph->pages = pages;
  for (int i = 0; i < count; ++i) {
    ++graph->out_degree[links[i].from];
    ++graph->link_start[links[i].to];
  }
  for (int page = 1; page <= pages; ++page)
    graph->link_start[page] += graph->link_start[page - 1];
  for (int i = count - 1; i >= 0; --i)
    graph->source[--graph->link_start[links[i].to]] = links[i].from;
}

float sum_over_sources(const struct graph *graph, int page, const float *values) {
  float sum = 0;
  for (int link = graph->link_start[page]; link < graph->link_start[page + 1]; ++link)
    sum += values[graph->source[link]];
  return sum;
}
