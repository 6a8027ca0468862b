/* Bound by compute: the steps that each number takes to reach 1, with one store for a hundred iterations. */
#include <loom/loom.h>
#include <stdio.h>

enum { COUNT = 1024 };

LOOM_ACCEL()
void count_steps(int *restrict steps, int n) {
  for (int i = 0; i < n; ++i) {
    int taken = 0;
    for (unsigned x = i + 1; x != 1; ++taken)
      x = x & 1 ? 3 * x + 1 : x >> 1;
    steps[i] = taken;
  }
}

int main(void) {
  static int steps[COUNT];
  count_steps(steps, COUNT);
  int longest = 0;
  for (int i = 0; i < COUNT; ++i)
    longest = steps[i] > steps[longest] ? i : longest;
  printf("%d takes longest: %d steps\n", longest + 1, steps[longest]);
}
