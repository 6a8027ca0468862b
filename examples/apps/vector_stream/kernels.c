#include <loom/loom.h>

#include "vector_stream.h"

LOOM_ACCEL()
void copy(const double *x, double *restrict out, int n) {
  for (int i = 0; i < n; ++i)
    out[i] = x[i];
}

LOOM_ACCEL()
void scale(const double *x, double *restrict out, int n, double factor) {
  for (int i = 0; i < n; ++i)
    out[i] = scaled(x[i], factor);
}

LOOM_ACCEL()
void add(const double *x, const double *y, double *restrict out, int n) {
  for (int i = 0; i < n; ++i)
    out[i] = x[i] + y[i];
}

LOOM_ACCEL()
void triad(const double *x, const double *y, double *restrict out, int n, double factor) {
  for (int i = 0; i < n; ++i)
    out[i] = scaled_sum(x[i], y[i], factor);
}
