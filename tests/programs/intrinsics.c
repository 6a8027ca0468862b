/* Built-in and library functions, on operands at the edges of their types. */
#include <loom/loom.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef int32_t quad __attribute__((vector_size(16)));

#define OVERFLOWS(name, type)                                                                                          \
  LOOM_ACCEL() uint64_t name(type a, type b) {                                                                         \
    type sum, difference, product;                                                                                     \
    int flags = __builtin_add_overflow(a, b, &sum) + 2 * __builtin_sub_overflow(a, b, &difference) +                   \
                4 * __builtin_mul_overflow(a, b, &product);                                                            \
    return (uint64_t)(sum ^ difference ^ product) * 8 + flags;                                                         \
  }
OVERFLOWS(signed_word, int32_t)
OVERFLOWS(unsigned_word, uint32_t)
OVERFLOWS(signed_long, int64_t)
OVERFLOWS(unsigned_long, uint64_t)

LOOM_ACCEL() uint64_t counts(uint64_t x) {
  int zeros = x ? __builtin_clzll(x) + 64 * __builtin_ctzll(x) : 0;
  return __builtin_bswap64(x) + __builtin_bswap16(x) + __builtin_popcount(x) + zeros + __builtin_clz(x | 1);
}

LOOM_ACCEL() uint64_t saturates(int32_t a, int32_t b) {
#ifdef __clang__
  uint32_t sum = __builtin_elementwise_add_sat(a, b), less = __builtin_elementwise_sub_sat((uint32_t)a, (uint32_t)b);
  uint32_t turned = __builtin_rotateleft32(a, b) ^ __builtin_rotateright32(b, a);
#else
  int64_t exact = (int64_t)a + b;
  uint32_t sum = exact > INT32_MAX ? INT32_MAX : exact < INT32_MIN ? INT32_MIN : exact, u = a, v = b;
  uint32_t less = u > v ? u - v : 0, turned = (u << (v & 31) | u >> (-v & 31)) ^ (v >> (u & 31) | v << (-u & 31));
#endif
  return (uint64_t)sum << 32 | (less ^ turned);
}

LOOM_ACCEL() double rounds(float x, double y) {
  return floorf(x) + ceil(y) + roundf(x) * rintf(x) + copysign(fmax(x, y), trunc(y)) + fmodf(x, 3) + lroundf(x);
}

LOOM_ACCEL() float fused(float a, float b, float c) { return fmaf(a, b, c); }

LOOM_ACCEL() float singles(float x) { return expf(x / 8) + tanhf(x) + sinf(x) + powf(fabsf(x), 0.3f); }

LOOM_ACCEL() double doubles(double x) { return log(1 + x * x) + cos(x) + atan2(x, 2) + erf(x / 9); }

LOOM_ACCEL() int strings(char *text, int n) {
  memmove(text + n % 3, text + 1, n);
  const char *found = memchr(text, 'o', n);
  return strlen(text) + (strcmp(text, "loom") < 0) + 2 * (memcmp(text, text + 1, n) > 0) + (found ? found - text : 9);
}

LOOM_ACCEL() int vectors(const quad *a, quad *b, int lane) {
  *b = *a * *a + (*a > *b);
  return (*b)[lane & 3];
}

int main(void) {
  const int64_t edges[] = {0, 1, -1, 2, 46341, -65536, INT32_MAX, INT32_MIN, 3037000500, 1ll << 32, INT64_MAX, INT64_MIN};
  uint64_t digest = 0;
  double total = 0;
  for (int i = 0; i < 12; ++i) {
    for (int j = 0; j < 12; ++j) {
      int64_t a = edges[i], b = edges[j];
      digest = digest * 31 + signed_word(a, b) + unsigned_word(a, b) + signed_long(a, b) + unsigned_long(a, b);
      digest = digest * 31 + counts(a ^ b) + saturates(a, b);
    }
    /* A sum in doubles would round these twice. */
    total += fused(1 + 0x1p-12f, 1 + 0x1p-12f, (i - 6) * 0x1p-60f);
    char text[] = "looooming over a weft";
    quad a = {i, -2, 3, 4}, b = {1, 1, i, 9};
    digest = digest * 31 + strings(text, i) + vectors(&a, &b, i);
    total += rounds(1.5f * i - 7, 2.25 - i) + singles(i - 5.5f) + doubles(i - 4.25);
  }
  printf("%llx %a\n", (unsigned long long)digest, total);
}
