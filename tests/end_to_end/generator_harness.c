/* The frame around generator.rs's kernels. Each is launched with overlapping arrays and with separate ones. */
#include <loom/loom.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { MIDDLE = 64, SIZE = 160 };

static int32_t table[SIZE];
#define global (table + MIDDLE)

static int to_integer(double real) { return real > -1e9 && real < 1e9 ? (int)real : 7; }

/* NaNs differ in their bits, so none may reach the integer result. */
#define KERNEL(name, ...)                                                                                              \
  LOOM_ACCEL()                                                                                                         \
  uint64_t name(int32_t *p, int32_t *q, uint8_t *bytes, int16_t *restrict own, double *restrict reals, int n,          \
                uint64_t seed, float x) {                                                                              \
    int32_t a = n;                                                                                                     \
    uint32_t b = 5;                                                                                                    \
    int8_t small = -1;                                                                                                 \
    uint16_t half = 9;                                                                                                 \
    int64_t wide = 3;                                                                                                  \
    double y = 1.5;                                                                                                    \
    __VA_ARGS__                                                                                                        \
    reals[-MIDDLE] = x + y;                                                                                            \
    return (seed + b) ^ (uint64_t)(a ^ small ^ half ^ wide);                                                           \
  }

/* kernels */

/* With an argument, it prints a digest of its integers. */
int main(int argc, char **argv) {
  static int32_t first[SIZE], second[SIZE];
  static int16_t own[SIZE];
  static double reals[SIZE];
  __typeof__(k0) *kernels[] = {/* names */};
  uint64_t state = 1, digest = 0;
  for (unsigned number = 0; number < sizeof kernels / sizeof *kernels; ++number)
    for (int n = 0; n < 8; ++n) {
      for (int at = 0; at < SIZE; ++at) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        first[at] = state >> 40, second[at] = (int8_t)(state >> 32), table[at] = state >> 60;
        own[at] = state >> 24, reals[at] = (int16_t)(state >> 44) / 64.0;
      }
      int32_t *p = first + MIDDLE, *q = n % 3 == 0 ? second + MIDDLE : n % 3 == 1 ? p + 1 : global;
      digest += kernels[number](p, q, (uint8_t *)p + n, own + MIDDLE, reals + MIDDLE, n, state >> 3, n * 0.3f);
      for (int at = 0; at < SIZE; ++at)
        digest = digest * 31 + (first[at] ^ second[at] ^ table[at] ^ own[at]);
    }
  if (argc > 1)
    printf("%llx\n", (unsigned long long)digest);
}
