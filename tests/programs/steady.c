/* Loops of 4000 iterations without branches, whose cycles per iteration the static model should predict. */
#include <loom/loom.h>

enum { N = 4000 };

LOOM_ACCEL() void add(const int *a, const int *b, int *restrict c) {
  for (int i = 0; i < N; ++i)
    c[i] = a[i] + b[i];
}

LOOM_ACCEL() int dot(const int *a, const int *b) {
  int sum = 0;
  for (int i = 0; i < N; ++i)
    sum += a[i] * b[i];
  return sum;
}

LOOM_ACCEL() double total(const int *a) {
  double sum = 0;
  for (int i = 0; i < N; ++i)
    sum += a[i];
  return sum;
}

LOOM_ACCEL() unsigned hash(const int *a) {
  unsigned state = 1;
  for (int i = 0; i < N; ++i)
    state = (state ^ a[i]) * 16777619u;
  return state;
}

LOOM_ACCEL() void count(const int *a, int *bins) {
  for (int i = 0; i < N; ++i)
    ++bins[a[i] & 15];
}

LOOM_ACCEL() int chase(const int *next) {
  int at = 0, steps = 0;
  while ((at = next[at]) < N)
    ++steps;
  return steps;
}

int main(void) {
  static int a[N], b[N], c[N];
  for (int i = 0; i < N; ++i)
    a[i] = i + 1, b[i] = i % 7 + 1;
  add(a, b, c);
  count(a, c);
  return !(dot(a, b) && total(a) && hash(a) && chase(a));
}
