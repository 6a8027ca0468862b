/* Control flow at its edges. Each launch is compared with native execution, so nothing is printed. */
#include <loom/loom.h>
#include <stdbool.h>

LOOM_ACCEL() void nothing(void) {}

LOOM_ACCEL() int constant(void) { return 42; }

LOOM_ACCEL() double identity(double x) { return x; }

LOOM_ACCEL() void on_flag(bool flag, int *out) {
  if (flag)
    *out = 1;
}

/* The condition is the loop's own carried value. */
LOOM_ACCEL() int until_flag(bool go, const int *a) {
  int i = 0;
  while (go)
    go = a[i++] & 3;
  return i;
}

/* Nothing is carried but the order of memory. */
LOOM_ACCEL() void count_down(int *counter, int *also) {
  while (*counter > 0)
    --*also;
}

LOOM_ACCEL() int invariant_condition(bool go, const int *a) {
  int i = 0;
  while (go)
    if (a[++i] > 20)
      break;
  return i;
}

LOOM_ACCEL() int forever(const int *a) {
  for (int i = 0;; ++i)
    for (int j = 0; j < i; ++j)
      if (a[i] - a[j] == 9)
        return i * 100 + j;
}

LOOM_ACCEL() int into_a_loop(int n) {
  int sum = 0;
  if (n & 1)
    goto middle;
  while (n > 0) {
    sum += 3;
  middle:
    sum ^= n;
    n -= 2;
  }
  return sum;
}

LOOM_ACCEL() int machine(const int *a, int n) {
  int state = 0;
  for (int i = 0; i < n; ++i)
    switch (a[i] % 5) {
    case 0:
      continue;
    case 1:
      state += 7;
      /* fall through */
    case 3:
      state *= 3;
      break;
    default:
      state -= i;
    }
  return state;
}

LOOM_ACCEL() int stepped(int from, int to, int step) {
  int i = from;
  while (i < to)
    i += step;
  return i;
}

LOOM_ACCEL() int wraps(unsigned char from) {
  int steps = 0;
  for (unsigned char i = from; i != 3; ++i)
    steps += 2;
  return steps;
}

struct box {
  long low, high, scale;
};

LOOM_ACCEL() long by_value(struct box box) {
  box.high -= box.low;
  return box.high * box.scale;
}

LOOM_ACCEL() static int inner(int x) { return x * x; }

LOOM_ACCEL() int outer(int x) { return inner(x) + inner(x + 1); }

static int grid[5][7];

LOOM_ACCEL() int rows(int n) {
  for (int y = 0; y < n; ++y)
    for (int x = y; x < 7; ++x)
      grid[y][x] += grid[4][6] + x;
  return grid[1][2];
}

LOOM_ACCEL() long position(const int *cell) { return cell - &grid[1][0]; }

/* `found` is copied without ever having been set, if there is no odd number. */
LOOM_ACCEL() void last_odd(const int *a, int n, int *restrict out) {
  int found;
  for (int i = 0; i < n; ++i)
    if (a[i] & 1)
      found = a[i];
  *out = found;
}

/* Each total takes one step at most in an iteration, but for `twice`, whose rounding would change if its steps were joined. */
LOOM_ACCEL() void guarded_totals(const float *a, int n, float *restrict out) {
  float sum = -0.0f, either = -0.0f, product = -0.0f, twice = 1e8f;
  for (int i = 0; i < n; ++i) {
    if (i & 1)
      sum += a[i], product *= a[i], either -= a[i];
    else if (i & 2)
      either += a[i];
    twice += a[i];
    if (i > 2)
      twice += a[i];
  }
  out[0] = sum, out[1] = either, out[2] = product, out[3] = twice;
}

int main(void) {
  float terms[] = {1, 0.0f, -0.0f, 3, -0.0f}, totals[4];
  int a[12], counter = 5;
  for (int i = 0; i < 12; ++i)
    a[i] = i * i + 3;
  nothing(), constant(), identity(-0.0), forever(a), count_down(&counter, &counter), count_down(&counter, a);
  for (int n = 0; n < 6; ++n) {
    on_flag(n & 1, &counter), until_flag(n, a), invariant_condition(n, a), into_a_loop(n), machine(a, 2 * n);
    stepped(n, 4, n + 1), wraps(250 + n), by_value((struct box){n, 9, -3}), inner(n), outer(n), rows(n);
    position(&grid[2][n]), last_odd(a, n, &counter), guarded_totals(terms, n, totals);
  }
}
