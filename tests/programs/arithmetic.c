/* Operators and conversions on edge values. Each launch is compared with native execution, so nothing is printed. */
#include <float.h>
#include <loom/loom.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

#define INTEGER(type)                                                                                                  \
  LOOM_ACCEL() type type##_ops(type a, type b, type *restrict out) {                                                   \
    out[0] = (uint64_t)a + b, out[1] = (uint64_t)a - b, out[2] = (uint64_t)a * b;                                      \
    out[3] = (a & b) ^ (a | 5), out[4] = a >> (b & 7), out[5] = (uint64_t)a << (b & 7);                                \
    out[6] = (a < b) + 2 * (a <= b) + 4 * (a == b);                                                                    \
    out[7] = a / 4, out[8] = a % 8;                                                                                    \
    if (b > 0)                                                                                                         \
      out[9] = a / b, out[10] = a % b;                                                                                 \
    return a > b ? a : b;                                                                                              \
  }

INTEGER(int8_t) INTEGER(uint8_t) INTEGER(int16_t) INTEGER(uint16_t)
INTEGER(int32_t) INTEGER(uint32_t) INTEGER(int64_t) INTEGER(uint64_t)

#define REAL(type, root)                                                                                               \
  LOOM_ACCEL() type type##_ops(type a, type b, type *restrict out) {                                                   \
    out[0] = a + b, out[1] = a - b, out[2] = a * b, out[3] = a / b, out[4] = root(a), out[5] = -b;                     \
    return fabs(a);                                                                                                    \
  }                                                                                                                    \
  LOOM_ACCEL() int type##_order(type a, type b) {                                                                      \
    return (a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | !(a > b) << 4 | !(a >= b) << 5 |                  \
           isunordered(a, b) << 6 | islessgreater(a, b) << 7;                                                          \
  }

REAL(float, sqrtf) REAL(double, sqrt)

LOOM_ACCEL() void to_real(int64_t a, float *restrict singles, double *restrict doubles) {
  singles[0] = a, singles[1] = (uint64_t)a, singles[2] = (int8_t)a, singles[3] = (uint32_t)a;
  doubles[0] = a, doubles[1] = (uint64_t)a;
}

/* Rounding twice is not rounding once. */
LOOM_ACCEL() float through_double(int64_t a) { return (double)a; }

LOOM_ACCEL() float through_single(double a) { return (double)(float)a + a; }

LOOM_ACCEL() void to_integer(double a, int64_t *restrict out) {
  if (a > -1e9 && a < 1e9)
    out[0] = (int32_t)a, out[1] = (int64_t)(float)a, out[2] = abs((int)a);
  if (a >= 0 && a < 1.8e19)
    out[3] = (uint64_t)a;
}

/* Undefined out of range, and yet common. */
LOOM_ACCEL() void to_integer_carelessly(double a, int64_t *restrict out) {
  out[0] = (int32_t)a, out[1] = (uint32_t)a, out[2] = (uint8_t)a, out[3] = (int16_t)(float)a, out[4] = (int64_t)a;
}

LOOM_ACCEL() int classify(double a) { return !!isnan(a) + 2 * !!isfinite(a) + 4 * !!isinf((float)a); }

LOOM_ACCEL() uint32_t bits_of(float a) {
  union { float real; uint32_t bits; } both = {a};
  return both.bits;
}

LOOM_ACCEL() int32_t high_half(int32_t a, int32_t b) { return (int64_t)a * b >> 32; }

LOOM_ACCEL() uint32_t rotate(uint32_t a, unsigned by) { return a << (by & 31) | a >> (-by & 31); }

LOOM_ACCEL() bool differ(bool a, bool b) { return a != b; }

int main(void) {
  const int64_t integers[] = {0, 1, -1, 7, -128, 255, 32768, INT32_MIN, UINT32_MAX, INT64_MIN, INT64_MAX,
                              0x4000004000000001};
  const double reals[] = {0, -0.0, 1.0 / 3, -2.75, 1e-40, DBL_TRUE_MIN, 16777217, 1e19, FLT_MAX, INFINITY, NAN};
  void *out = malloc(256), *more = malloc(256);
  for (int i = 0; i < COUNT(integers); ++i) {
    int64_t a = integers[i];
    to_real(a, out, more), through_double(a);
    for (int j = 0; j < COUNT(integers); ++j) {
      int64_t b = integers[j];
      int8_t_ops(a, b, out), uint8_t_ops(a, b, out), int16_t_ops(a, b, out), uint16_t_ops(a, b, out);
      int32_t_ops(a, b, out), uint32_t_ops(a, b, out), int64_t_ops(a, b, out), uint64_t_ops(a, b, out);
      high_half(a, b), rotate(a, b), differ(a, b);
    }
  }
  for (int i = 0; i < COUNT(reals); ++i) {
    double a = reals[i];
    to_integer(a, out), through_single(a), bits_of(a), to_integer_carelessly(a, out), classify(a);
    for (int j = 0; j < COUNT(reals); ++j)
      float_ops(a, reals[j], out), double_ops(a, reals[j], out), float_order(a, reals[j]), double_order(a, reals[j]);
  }
  return through_double(0x4000004000000001) != 0x1p62f;
}
