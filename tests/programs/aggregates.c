/* Initialisers, struct copies and small structs by value, of which clang makes `memset`, `memcpy` and vectors. */
#include <loom/loom.h>
#include <string.h>

#include "../../examples/example.h"

LOOM_ACCEL() int most_common(const uint8_t *values, int n) {
  unsigned counts[16] = {0};
  int best = 0;
  for (int i = 0; i < n; ++i)
    if (++counts[values[i] & 15] > counts[best])
      best = values[i] & 15;
  return best;
}

LOOM_ACCEL() int weighted(const uint8_t *values, int n) {
  short weights[5] = {1, 4, 6, 4, 1};
  int sum = 0;
  for (int i = 0; i < n; ++i)
    sum += values[i] * weights[i % 5]++;
  return sum;
}

struct record {
  int key;
  char name[16];
};

LOOM_ACCEL() void reverse(struct record *records, int n) {
  for (int i = 0; i < n / 2; ++i) {
    struct record kept = records[i];
    records[i] = records[n - 1 - i];
    records[n - 1 - i] = kept;
  }
}

LOOM_ACCEL() void pad(uint8_t *to, const uint8_t *from, size_t n, int filler, int64_t *words) {
  memcpy(to, from, n);
  memset(to + n, filler, 9 - n);
  memset(words, filler, 3 * sizeof *words);
}

struct complex {
  float re, im;
};

static struct complex times(struct complex a, struct complex b) {
  return (struct complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

LOOM_ACCEL() void powers(struct complex *out, float re, float im, int n) {
  struct complex power = {1, 0};
  for (int i = 0; i < n; ++i)
    out[i] = power = times(power, (struct complex){re, im});
}

int main(void) {
  static uint8_t values[50], padded[9];
  static struct record records[5] = {{1, "warp"}, {2, "weft"}, {3, "heddle"}, {4, "shuttle"}, {5, "a reed of steel"}};
  static struct complex spiral[8];
  static int64_t words[4];
  for (int round = 0; round < 3; ++round) {
    FILL(values, 0, 256);
    reverse(records, 5 - round), pad(padded, values, 3 * round, 0xa0 + round, words), powers(spiral, 0.9f, round, 8);
    printf("%d %d\n", most_common(values, 50), weighted(values, 50));
    SHOW(records), SHOW(padded), SHOW(words), SHOW(spiral);
  }
}
