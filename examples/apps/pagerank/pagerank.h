#ifndef PAGERANK_H
#define PAGERANK_H

enum { MOST_PAGES = 1024, MOST_LINKS = 8192 };

struct link {
  int from, to;
};

/* Links in compressed rows, by the page that they lead to. */
struct graph {
  int pages;
  int out_degree[MOST_PAGES], link_start[MOST_PAGES + 1], source[MOST_LINKS];
};

/* graph.c */

void build_graph(struct graph *graph, int pages, const struct link *links, int count);
/* The sum of `values` over the pages that link to `page`. */
float sum_over_sources(const struct graph *graph, int page, const float *values);

/* kernels.c */

/* Divides each page's rank among its links. Returns the rank of the pages that have none. */
float share_ranks(const struct graph *graph, const float *rank, float *restrict share);
/* Gives each page `base` and the damped shares that reach it. Returns how far the ranks moved in all. */
float gather_ranks(const struct graph *graph, const float *share, float *restrict rank, float base, float damping);

#endif
