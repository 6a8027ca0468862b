/* Kernels that have to stay on the host, and one that does not. */
#include <loom/loom.h>
#include <stdio.h>

LOOM_ACCEL() void prints(int x) { printf("%d\n", x); }

LOOM_ACCEL() int recursive(int n) { return n < 2 ? n : recursive(n - 1) + recursive(n - 2); }

LOOM_NO_ACCEL int legacy(int x) { return 2 * x; }

LOOM_ACCEL() int calls_legacy(int x) { return legacy(x); }

LOOM_ACCEL() LOOM_NO_ACCEL int both(int x) { return x + 1; }

LOOM_ACCEL() int indirect(int (*function)(int), int x) { return function(x); }

LOOM_ACCEL() int polls(volatile int *flag) { return *flag; }

LOOM_ACCEL() int extended(int x) {
  return x * 1.5L;
}

LOOM_ACCEL() int variable_array(int n) {
  int squares[n];
  for (int i = 0; i < n; ++i)
    squares[i] = i * i;
  return squares[n - 1];
}

LOOM_ACCEL() long wide(long x) { return (__int128)x * x * x >> 64; }

LOOM_ACCEL() int fine(int x) { return x + 2; }

int main(void) {
  int flag = 1;
  prints(3);
  printf("%d %d %d %d %d %d %d %ld %d\n", recursive(10), calls_legacy(3), both(1), indirect(both, 2), polls(&flag),
         extended(3), variable_array(4), wide(5200000), fine(3));
}
