/* Loops that cores can share, named `shared_`, and loops that they cannot. Each runs for every small count. */
#include <loom/loom.h>
#include <stddef.h>
#include <stdio.h>

#define KERNEL(type, name) LOOM_ACCEL() type name(int *restrict y, const int *x, int n)

KERNEL(void, shared_up) {
  for (int i = -3; i < n; ++i)
    y[i + 3] += x[i + 3] + i;
}

KERNEL(void, shared_inclusive) {
  for (int i = 2; i <= n; i += 3)
    y[i] += x[i - 1];
}

KERNEL(void, shared_down) {
  for (int i = n - 1; i >= 0; i -= 2)
    y[i] ^= x[i];
}

KERNEL(void, shared_unsigned_down) {
  for (size_t i = n < 0 ? 0 : n; i > 0; --i)
    y[i] -= x[i];
}

KERNEL(void, shared_pointer) {
  for (int *at = y, *end = y + (n < 0 ? 0 : n); at != end; ++at)
    *at += *x;
}

KERNEL(void, shared_with_workers) {
  LOOM_PARALLEL(2)
  for (int i = 0; i < n; ++i)
    y[i] += 5;
}

KERNEL(int, shared_total) {
  int sum = x[7];
  for (int i = 0; i < n; ++i)
    sum += y[i] * 3;
  return sum;
}

KERNEL(float, shared_regrouped) {
  LOOM_REDUCE(+) float sum = 0.5f;
  LOOM_NO_UNROLL
  for (int i = 0; i < n; ++i)
    sum += 0.1f * x[i];
  return sum;
}

KERNEL(float, rounded_in_order) {
  float sum = 0;
  for (int i = 0; i < n; ++i)
    sum += 0.1f * x[i];
  return sum;
}

KERNEL(void, reads_ahead) {
  int first = y[1];
  for (int i = 0; i < n; ++i)
    y[i] = (y[i] + first) & 255;
}

KERNEL(void, writes_after) {
  for (int i = 0; i < n; ++i)
    y[i] += 1;
  y[40] += 1;
}

KERNEL(void, carries) {
  for (int i = 0; i < n; ++i)
    y[i + 1] = (y[i + 1] + y[i]) & 1023;
}

KERNEL(int, uses_its_total) {
  int sum = 0;
  for (int i = 0; i < n; ++i)
    sum += x[i];
  return sum * sum;
}

KERNEL(void, forbidden) {
  LOOM_NO_PARALLEL
  for (int i = 0; i < n; ++i)
    y[i] += 2;
}

int main(void) {
  int x[64], y[64];
  for (int i = 0; i < 64; ++i)
    x[i] = i * i % 17, y[i] = i;
  for (int n = -5; n < 27; ++n) {
    shared_up(y, x, n), shared_inclusive(y, x, n), shared_down(y, x, n), shared_unsigned_down(y, x, n);
    shared_pointer(y, x, n), shared_with_workers(y, x, n);
    reads_ahead(y, x, n), writes_after(y, x, n), carries(y, x, n), forbidden(y, x, n);
    printf("%d %d %.2f %.4f\n", shared_total(y, x, n), uses_its_total(y, x, n), shared_regrouped(y, x, n),
           rounded_in_order(y, x, n));
  }
}
