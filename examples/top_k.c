/* The best few of many scores, kept in order by moving the lesser ones down. */
#include <loom/loom.h>
#include <string.h>

#include "example.h"

struct hit {
  int id, score;
};

LOOM_ACCEL()
void top_k(const int *scores, int n, struct hit *restrict best, int k) {
  for (int id = 0; id < n; ++id) {
    if (scores[id] <= best[k - 1].score)
      continue;
    int place = 0;
    while (best[place].score >= scores[id])
      ++place;
    memmove(&best[place + 1], &best[place], (k - 1 - place) * sizeof *best);
    best[place] = (struct hit){id, scores[id]};
  }
}

int main(void) {
  static int scores[300];
  static struct hit best[8];
  FILL(scores, 1, 10000);
  top_k(scores, 300, best, 8);
  printf("number %d is best, with %d\n", best[0].id, best[0].score);
  SHOW(best);
}
