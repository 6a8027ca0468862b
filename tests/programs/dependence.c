/* The iterations of a `meets_` kernel may touch the same bytes. Those of an `apart_` kernel provably do not. */
#include <loom/loom.h>
#include <stdint.h>

#define EACH(name, parameters, loop, ...)                                                                              \
  LOOM_ACCEL() void name parameters {                                                                                  \
    for loop                                                                                                           \
      __VA_ARGS__;                                                                                                     \
  }

struct pair {
  int first, second;
};

static int table[256], other_table[256];
static const int squares[4] = {0, 1, 4, 9};

EACH(apart_in_place, (int *a, int n), (int i = 0; i < n; ++i), a[i] = a[i] * 3 + 1)
EACH(apart_unsigned, (int *a, unsigned n), (unsigned i = 0; i < n; ++i), a[i] ^= i)
EACH(apart_downwards, (int *a, int n), (int i = n; i > 0; --i), a[n - i] += i)
EACH(apart_pointer, (int *a, int n), (int *end = a + n; a != end; ++a), ++*a)
EACH(apart_even_and_odd, (int *a, int n), (int i = 0; i < n; ++i), a[2 * i] = a[2 * i + 3])
EACH(apart_triples, (int *a, int n), (int i = 0; i < n; i += 3), a[i] = a[i + 1] - a[i + 2])
EACH(apart_fields, (struct pair *a, int n), (int i = 0; i < n; ++i), a[i].first = a[i + 1].second)
EACH(apart_restrict, (int *restrict a, const int *b, int n), (int i = 0; i < n; ++i), a[i] = b[b[i] & 7])
EACH(apart_globals, (int n), (int i = 0; i < n; ++i), table[i] = other_table[n - i] + i)
EACH(apart_constants, (int *a, int n), (int i = 0; i < n; ++i), a[i] = squares[a[i] & 3])

EACH(meets_ahead, (int *a, int n), (int i = 0; i < n; ++i), a[i + 2] = a[i] + 1)
EACH(meets_behind, (int *a, int n), (int i = 0; i < n; ++i), a[i] = a[i + 1] + 1)
EACH(meets_far_ahead, (int *a, int n), (int i = 0; i < n; i += 2), a[i + 10] = a[i] + 1)
EACH(meets_strides, (int *a, int n), (int i = 0; i < n; ++i), a[2 * i] = a[i] + 1)
EACH(meets_halved, (int *a, int n), (int i = 0; i < n; ++i), a[i / 2] = i)
EACH(meets_wrapping, (int *a, int n), (int i = 0; i < n; ++i), a[(uint8_t)(i * 64)] += i)
EACH(meets_unknown_stride, (int *a, int n), (int i = 0; i < n; ++i), a[i * (n - 40)] += i)
EACH(meets_around, (int *a, int n), (uint64_t i = 0; i < (uint64_t)n << 32; i += 1ull << 32), a[i << 32] += 3)
EACH(meets_wider, (char *a, int n), (int i = 0; i < n; ++i), a[4 * i + 5] = ((int *)a)[i] >> 8)
EACH(meets_parameters, (int *a, const int *b, int n), (int i = 0; i < n; ++i), a[i] = b[i] + 1)
EACH(meets_global, (const int *a, int n), (int i = 0; i < n; ++i), table[i + 1] = a[i] + 1)
EACH(meets_escaped, (int *restrict a, int n), (int i = 0; i < n; ++i), a[i + 1] = ((int *)((uintptr_t)a & -4))[i] + 1)

int main(void) {
  static int a[256], b[256];
  for (int i = 0; i < 256; ++i)
    a[i] = i * i, b[i] = 300 - i, other_table[i] = i;
  void (*plain[])(int *, int) = {apart_in_place, apart_downwards, apart_pointer, apart_even_and_odd,   apart_triples,
                                 meets_ahead,    meets_behind,    meets_far_ahead, meets_strides,      meets_halved,
                                 meets_wrapping, meets_escaped,   apart_constants, meets_unknown_stride};
  for (unsigned at = 0; at < sizeof plain / sizeof *plain; ++at)
    plain[at](a, 40);
  apart_unsigned(a, 40), apart_fields((struct pair *)a, 40), apart_restrict(a, b, 40), apart_globals(40);
  meets_wider((char *)b, 40), meets_parameters(b + 1, b, 40), meets_global(table, 40), meets_around(a, 40);
}
