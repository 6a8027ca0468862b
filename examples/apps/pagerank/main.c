/* PageRank by power iteration. The rank of a page without links is spread over all pages. */
#include <stdio.h>

#include "pagerank.h"
#include "reader.h"

enum { MOST_ITERATIONS = 100, SHOWN = 3 };

static const float TOLERANCE = 1e-5f;

/* Prints the pages of highest rank, and strikes them out of `rank`. */
static void print_best(float *rank, int pages) {
  for (int place = 1; place <= SHOWN && place <= pages; ++place) {
    int best = 0;
    for (int page = 1; page < pages; ++page)
      if (rank[page] > rank[best])
        best = page;
    printf("%d. page %d, rank %.5f\n", place, best, rank[best]);
    rank[best] = -1;
  }
}

int main(int argc, char **argv) {
  static struct link links[MOST_LINKS];
  static struct graph graph;
  static float rank[MOST_PAGES], share[MOST_PAGES];

  struct reader reader = reader_open(argc, argv);
  int pages = read_int(&reader, "the number of pages", 1, MOST_PAGES);
  int count = read_int(&reader, "the number of links", 0, MOST_LINKS);
  float damping = read_float(&reader, "the damping factor", 0, 1);
  for (int i = 0; i < count; ++i) {
    links[i].from = read_int(&reader, "a link's source", 0, pages - 1);
    links[i].to = read_int(&reader, "a link's target", 0, pages - 1);
  }
  reader_close(&reader);

  build_graph(&graph, pages, links, count);
  for (int page = 0; page < pages; ++page)
    rank[page] = 1.0f / pages;
  int iterations = 0;
  float moved;
  do {
    float stranded = share_ranks(&graph, rank, share);
    moved = gather_ranks(&graph, share, rank, (1 - damping + damping * stranded) / pages, damping);
  } while (++iterations < MOST_ITERATIONS && moved >= TOLERANCE);

  printf("%d pages, %d links: %s after %d iterations\n", pages, count, moved < TOLERANCE ? "settled" : "still moving",
         iterations);
  print_best(rank, pages);
}
