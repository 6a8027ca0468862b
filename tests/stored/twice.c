#include <loom/loom.h>
#include <stdio.h>

LOOM_ACCEL()
void twice(const int *restrict from, int *restrict to, int n) {
  for (int i = 0; i < n; ++i)
    to[i] = from[i] + from[i];
}

int main(void) {
  int from[4] = {1, 2, 3, 4}, to[4];
  twice(from, to, 4);
  printf("%d\n", to[3]);
}
