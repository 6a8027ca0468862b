/* Levenshtein distance, with one row of the table in a local array. */
#include <loom/loom.h>

#include "example.h"

static int least(int a, int b) { return a < b ? a : b; }

LOOM_ACCEL()
int edit_distance(const char *a, int a_length, const char *b, int b_length) {
  int row[64];
  for (int j = 0; j <= b_length; ++j)
    row[j] = j;
  for (int i = 1; i <= a_length; ++i) {
    int diagonal = row[0], left = i;
    row[0] = i;
    for (int j = 1; j <= b_length; ++j) {
      int above = row[j];
      left = least(least(above, left) + 1, diagonal + (a[i - 1] != b[j - 1]));
      row[j] = left;
      diagonal = above;
    }
  }
  return row[b_length];
}

int main(void) {
  printf("%d\n", edit_distance("kitten", 6, "sitting", 7));
  printf("%d\n", edit_distance("placement and routing", 21, "replacement of routes", 21));
}
