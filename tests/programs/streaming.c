/* Loops of 4096 iterations that nothing keeps from starting one in every cycle. */
#include <loom/loom.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

enum { N = 4096 };

#define EACH(name, type, result, ...)                                                                                  \
  LOOM_ACCEL()                                                                                                         \
  void name(result *restrict out, const type *restrict a, const type *restrict b, const type *restrict c, type k,      \
            int n) {                                                                                                   \
    for (int i = 0; i < n; ++i) {                                                                                      \
      __VA_ARGS__;                                                                                                     \
    }                                                                                                                  \
  }

#define DOT(name, type, total)                                                                                         \
  LOOM_ACCEL() total name(const type *a, const type *b, int n) {                                                       \
    total sum = 0;                                                                                                     \
    for (int i = 0; i < n; ++i)                                                                                        \
      sum += (total)a[i] * b[i];                                                                                       \
    return sum;                                                                                                        \
  }

EACH(copy, int64_t, int64_t, out[i] = a[i])
EACH(add_bytes, uint8_t, uint8_t, out[i] = a[i] + b[i] + c[i])
EACH(in_place, int16_t, int16_t, out[i] = out[i] * k + a[i])
EACH(triad, double, double, out[i] = a[i] + k * b[i])
EACH(blend, float, float, out[i] = a[i] * c[i] + b[i] * (1 - c[i]))
EACH(clamp, int32_t, uint8_t, out[i] = a[i] < 0 ? 0 : a[i] > k ? k : a[i])
EACH(choose, int32_t, int32_t, out[i] = c[i] & 1 ? a[i] + k : b[i] * k)
EACH(quotient, int32_t, int64_t, out[i] = a[i] / (b[i] | 1) + i)
EACH(distance, float, float, out[i] = sqrtf(a[i] * a[i] + b[i] * b[i]) / (c[i] + k))
EACH(polynomial, float, float, out[i] = (((((a[i] * k + 2) * a[i] + 3) * a[i] + 4) * a[i] + 5) * a[i] + 6) * a[i] + 7)
EACH(smooth, int32_t, int32_t, out[i] = (a[i] + 2 * a[i + 1] + a[i + 2]) >> 2)
EACH(scramble, uint32_t, uint32_t, uint32_t x = a[i]; x ^= x >> 16; x *= k; x ^= x >> 13; x *= 0xc2b2ae35; out[i] = x ^ x >> 16)
DOT(dot_bytes, int8_t, int32_t)
DOT(dot_ints, uint32_t, uint32_t)
DOT(dot_wide, int16_t, int64_t)
DOT(dot_shorts, int16_t, int16_t)

#define LOOP(name, count, ...)                                                                                         \
  LOOM_ACCEL() int name(int *restrict out, const int *a, const int *b, count n) {                                      \
    int sum = 0;                                                                                                       \
    __VA_ARGS__;                                                                                                       \
    return sum;                                                                                                        \
  }

LOOP(two_terms, int, for (int i = 0; i < n; ++i) { sum += a[i] * b[i]; sum -= b[i]; })
LOOP(masked, int, for (int i = 0; i < n; ++i) if (a[i] & 4) sum += a[i] * 3)
LOOP(guarded, int, for (int i = 0; i < n; ++i) if (a[i] & 4) sum += a[i] * b[i])
LOOP(greatest, int, for (int i = 0; i < n; ++i) if (a[i] > sum) sum = a[i])
LOOP(short_counter, uint16_t, for (uint16_t i = 0; i < n; i += 1) out[i] = a[i] + b[i])
LOOP(int_limit, int, for (short i = 0; i < n; ++i) out[i] = a[i] + b[i])
LOOP(wide_limit, size_t, for (unsigned i = 0; i < n; ++i) out[i] = a[i] + b[i])
LOOP(from_one, unsigned, for (unsigned i = 1; i <= n; ++i) out[i - 1] = a[i - 1] + b[i - 1])
LOOP(count_down, int, do *out++ = *a++ + *b++; while (--n))
LOOP(test_last, int, int i = 0; do sum += a[i] * b[i]; while (++i < n))
LOOP(to_the_end, int, const int *end = a + n; do *out++ = *a; while (++a != end))

int main(void) {
  static union {
    uint8_t bytes[N];
    int8_t chars[N];
    int16_t shorts[N];
    int32_t ints[N + 2];
    uint32_t words[N];
    int64_t longs[N];
    float floats[N];
    double doubles[N];
  } out, a, b, c;
  for (int i = 0; i < N; ++i)
    a.longs[i] = i * 0x0101010101l, b.longs[i] = i * 0x0300050007l, c.longs[i] = i * 0x1100130017l;
#define CALL(name, to, from) name(out.to, a.from, b.from, c.from, 3, N)
  CALL(copy, longs, longs), CALL(add_bytes, bytes, bytes), CALL(in_place, shorts, shorts), CALL(triad, doubles, doubles);
  CALL(blend, floats, floats), CALL(clamp, bytes, ints), CALL(choose, ints, ints), CALL(quotient, longs, ints);
  CALL(distance, floats, floats), CALL(polynomial, floats, floats), CALL(smooth, ints, ints), CALL(scramble, words, words);
  dot_bytes(a.chars, b.chars, N), dot_ints(a.words, b.words, N), dot_wide(a.shorts, b.shorts, N);
  dot_shorts(a.shorts, b.shorts, N);
#define RUN(name) name(out.ints, a.ints, b.ints, N)
  RUN(two_terms), RUN(masked), RUN(guarded), RUN(greatest), RUN(short_counter), RUN(wide_limit), RUN(from_one);
  RUN(int_limit), RUN(count_down), RUN(test_last), RUN(to_the_end);
}
