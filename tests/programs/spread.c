/* Loops that are shared among workers or unrolled, at lengths that leave every kind of tail. */
#include <loom/loom.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { N = 64 };

LOOM_ACCEL() void contiguous(const int *restrict a, int *restrict b, int n) {
  LOOM_PARALLEL(4)
  for (int i = 0; i < n; ++i)
    b[i] = a[i] + i;
}

LOOM_ACCEL() void interleaved(const int *restrict a, int *restrict b, int n) {
  LOOM_PARALLEL(3, interleaved)
  for (int i = n - 1; i >= 2; i -= 2)
    b[i] = a[i] ^ a[i - 1];
}

LOOM_ACCEL() int both(const int *a, size_t n) {
  LOOM_REDUCE(+) int sum = 7;
  LOOM_PARALLEL(2) LOOM_UNROLL(2)
  for (const int *p = a; p != a + n; ++p)
    if (*p & 1)
      sum -= *p;
  return sum;
}

LOOM_ACCEL() void recurrence(int *a, int n) {
  LOOM_UNROLL(3)
  for (int i = 2; i < n; ++i)
    a[i] = (a[i - 2] + a[a[i] & 1]) % 1000;
}

LOOM_ACCEL() float greatest(const float *x, int n) {
  LOOM_REDUCE(max) float best = -1;
  LOOM_PARALLEL(4)
  for (int i = 0; i < n; ++i)
    if (x[i] > best)
      best = x[i];
  return best;
}

LOOM_ACCEL() void rows(const int *restrict a, int *restrict sums, int n) {
  LOOM_PARALLEL(2)
  for (int i = 0; i < n / 8; ++i) {
    int sum = 0;
    LOOM_UNROLL(2)
    for (int j = 0; j < 8; ++j)
      sum += a[8 * i + j];
    sums[i] = sum;
  }
}

LOOM_ACCEL() int narrow(const int *a, uint8_t first, uint8_t last) {
  int bits = 0;
  uint8_t i = first;
  LOOM_PARALLEL(2, interleaved)
  for (; i != last; ++i)
    bits ^= a[i % N] + i;
  return bits + i;
}

LOOM_ACCEL() int piped(const int *a, int n) {
  LOOM_STREAM int squares[N];
  for (int i = 0; i < n; ++i)
    squares[i] = a[i] * a[i];
  int sum = 0;
  for (int i = 0; i < n; ++i)
    sum += squares[i] % 7;
  return sum;
}

LOOM_ACCEL() float constant_term(float floor, int n) {
  float best = -1;
  LOOM_PARALLEL(4)
  for (int i = 0; i < n; ++i)
    best = fmaxf(best, floor);
  return best;
}

LOOM_ACCEL() void pipeline(const int *restrict a, int *restrict b, int n) {
  LOOM_STREAM int first[N], second[N], third[N];
  for (int i = 0; i < n; ++i)
    first[i] = a[i] + 1, second[i] = a[i] & 3;
  for (int i = 0; i < n; ++i)
    third[i] = first[i] - second[i];
  for (int i = 0; i < n; ++i)
    if (third[i] & 4)
      b[i] += i;
}

int main(void) {
  unsigned digest = 0;
  for (int n = 0; n <= N; n += n < 14 ? 1 : 25) {
    int a[N], b[N] = {0};
    float x[N];
    for (int i = 0; i < N; ++i)
      x[i] = (float)(a[i] = (i * 37 + n) % 101);
    contiguous(a, b, n);
    interleaved(a, b, n);
    rows(a, b, n);
    recurrence(b, n);
    pipeline(a, b, n);
    digest += (int)constant_term(5, n);
    digest = digest * 31 + both(a, n) + (int)greatest(x, n) + narrow(a, 250, n) + piped(a, n);
    for (int i = 0; i < N; ++i)
      digest = digest * 31 + b[i];
  }
  printf("%u\n", digest);
}
