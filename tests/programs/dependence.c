/* The iterations of a `meets_` kernel may touch the same bytes. Those of an `apart_` kernel provably do not. */
#include <loom/loom.h>
#include <stddef.h>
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

#define NEST(type, name, ...) EACH(name, (int *a, int n), (type i = 0; i < n; ++i), { __VA_ARGS__; })
#define BOX(type, name, subscript)                                                                                     \
  EACH(name, (int *a, type nx, type ny, type nz), (type z = 0; z < nz; ++z),                                           \
       for (type y = 0; y < ny; ++y) for (type x = 0; x < nx; ++x) a[subscript] += z)

NEST(int, apart_halves, a[i] = a[i + n] + 1)
NEST(unsigned, apart_unsigned_halves, a[i] = a[i + (uint64_t)(unsigned)n] + 1)
EACH(apart_mirrored, (int *a, int n), (int i = 0; i < n / 2; ++i), { int t = a[i]; a[i] = a[n - 1 - i], a[n - 1 - i] = t; })
NEST(int, apart_paired, a[i ^ 1] += i)
NEST(int, apart_scrambled, a[i ^ 21] += i)
NEST(int, apart_by_condition, if (n > 50) a[i + 1] += 2; if (n < 45) a[i] *= 3)
NEST(int, apart_even_from_odd, if (i % 2) a[i] = a[i - 1] + a[i + 1])
NEST(int, apart_first, if (i > 0) a[i] += a[0])
EACH(apart_known_stride, (int *a, int n), (int i = 0; i < 5 && n > 0; ++i), a[i * n] += i)
EACH(apart_rows, (int *a, int n), (int i = 0; i < 5; ++i), for (int j = 0; j < n; ++j) a[i * n + j] += i)
EACH(apart_columns, (int *a, int n), (int j = 0; j < n; ++j), for (int i = 0; i < 5; ++i) a[i * n + j] += i)
EACH(apart_sized_rows, (int *a, size_t n), (size_t i = 0; i < 5; ++i), for (size_t j = 0; j < n; ++j) a[i * n + j] += i)
EACH(apart_long_rows, (int *a, long n), (long i = 0; i < 5; ++i), for (long j = 0; j < n; ++j) a[i * n + j] += i)
BOX(int, apart_box, (z * ny + y) * nx + x)
BOX(int, apart_box_expanded, z * nx * ny + y * nx + x + 1)
BOX(size_t, apart_sized_box, (z * ny + y) * nx + x)

EACH(meets_halves, (int *a, int n), (int i = 0; i <= n; ++i), a[i + n] = a[i] + 1)
EACH(meets_mirrored, (int *a, int n), (int i = 0; i <= n / 2; ++i), a[i] = a[n - 1 - i] + 1)
NEST(int, meets_paired, a[i | 1] += i)
NEST(int, meets_by_condition, if (i < 30) a[i + 1] += 2; if (i >= 30) a[i] *= 3)
NEST(int, meets_by_loaded_condition, if (a[i + 100] & 1) a[i + 1] += 2; else a[i] *= 3)
NEST(int, meets_by_loaded_offset, a[i + (a[i + 100] & 1)] += i)
NEST(int, meets_after_a_branch, if (n > 900) a[i + 100] = 0; a[i * (n > 900)] += i)
NEST(int, meets_only_at_one_size, a[i * (n != 1000003)] += i)
NEST(int, meets_first, if (i >= 0) a[i] += a[0])
NEST(int, meets_by_one_byte, ((char *)a)[4 * n + 4 * i - 1] = a[i] + 1)
NEST(unsigned, meets_unsigned_halves, a[i] = a[i + n] + 1)
EACH(meets_long_rows, (int *a, int n), (int i = 0; i < 5; ++i), for (int j = 0; j <= n; ++j) a[i * n + j] += i)
EACH(meets_ragged_rows, (int *a, int n), (int i = 0; i < 5; ++i), for (int j = 0, w = n - 8 * i; j < w; ++j) a[i * w + j] += i)
EACH(meets_wrapping_rows, (int *a, int n), (unsigned i = 0; i < 5; ++i), for (unsigned j = 0; j < n; ++j) a[i * (1u << 31) * 2 + j] += i)
EACH(meets_sized_rows, (int *a, size_t n), (size_t i = 0; i < 5; ++i), for (size_t j = 0; j < 3 && j < n; ++j) a[i * n + j] += i)
BOX(int, meets_box, (z * nx + y) * nx + x)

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
  void (*solved[])(int *, int) = {
      apart_halves,         apart_unsigned_halves,  apart_mirrored,    apart_paired,       apart_scrambled,
      apart_by_condition,   apart_even_from_odd,    apart_first,       apart_known_stride, apart_rows,
      apart_columns,        meets_halves,           meets_mirrored,    meets_paired,       meets_by_condition,
      meets_after_a_branch, meets_only_at_one_size, meets_first,       meets_by_one_byte,  meets_unsigned_halves,
      meets_long_rows,      meets_wrapping_rows,    meets_ragged_rows, meets_by_loaded_offset,
      meets_by_loaded_condition};
  for (unsigned at = 0; at < sizeof solved / sizeof *solved; ++at) {
    for (int i = 0; i < 256; ++i)
      a[i] = i * i / 3;
    solved[at](a, 40);
  }
  apart_sized_rows(a, 40), apart_long_rows(a, 40), meets_sized_rows(a, 2);
  apart_box(a, 3, 4, 5), apart_box_expanded(a, 3, 4, 5), apart_sized_box(a, 3, 4, 5), meets_box(a, 3, 4, 5);
  apart_unsigned(a, 40), apart_fields((struct pair *)a, 40), apart_restrict(a, b, 40), apart_globals(40);
  meets_wider((char *)b, 40), meets_parameters(b + 1, b, 40), meets_global(table, 40), meets_around(a, 40);
}
