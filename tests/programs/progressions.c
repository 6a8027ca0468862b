/* Loops that need no `carry`: what they step is worked out from the counter, and what they sum is kept in a register.
 * A `carries_` kernel looks alike, and has to keep one. */
#include <loom/loom.h>
#include <stddef.h>
#include <stdint.h>

#define KERNEL(name, ...)                                                                                              \
  LOOM_ACCEL() long name(const int *a, int *restrict out, int n) {                                                     \
    __VA_ARGS__;                                                                                                       \
    return 0;                                                                                                          \
  }

KERNEL(bumps, for (int i = 0; i < n; ++i) *out++ = *a++ + 1)
KERNEL(bumps_first, for (int i = 3; i <= n; ++i) *++out = a[1] - a[0], a += 2)
KERNEL(bumps_while, while (n--) *out++ = *a++)
KERNEL(bumps_backwards, out += n; for (unsigned i = n; i != 0; --i) *--out = *a++)
KERNEL(bumps_to_an_end, for (const int *end = a + n; a != end; ++a) *out++ = *a)
KERNEL(bumps_by_a_stride, for (int i = 0; i < n; ++i, a += n % 5) out[i] = *a)
KERNEL(bumps_and_goes_on, const int *from = a; for (int i = n / 2; i < n; i += 2) *out++ = *a++; *out = 7; return a - from)
KERNEL(counts_twice, for (int i = 0, j = 0; i < n; ++i, j += 4) out[j] = a[i])
KERNEL(counts_down_and_up, int j = n; for (int i = 1; i < n; ++i) out[i] = a[--j]; return j)
KERNEL(counts_beside_a_pointer, int j = 5; for (const int *end = a + n; a < end; ++a) out[j++] = *a; return j)
KERNEL(counts_wider, long j = -7; for (unsigned i = -3; i != (unsigned)n; ++i, j += 1L << 33) out[i + 3] = j >> 31; return j)
KERNEL(counts_by_a_value, unsigned j = 1; for (int i = 0; i < n; ++i, j += n * 100000007u) out[i] = j)
KERNEL(tests_ahead, for (int i = 0; i + 2 < n; ++i) out[i] = a[i] + a[i + 1] + a[i + 2])
KERNEL(tests_far_below, int i = 0; for (int w = n ? n : INT32_MIN; i + 2 < w; i += 3) out[i] = i; return i)
KERNEL(tests_a_size, for (int i = 0; i < (size_t)n * 2; ++i) out[i] = a[i])
KERNEL(sums_in_memory, int *sum = n ? out : 0; for (int i = 0; i < n; ++i) *sum += a[i])
KERNEL(sums_two, for (int i = 0; i < n; ++i) out[0] += a[i], out[1] ^= a[i])
KERNEL(sums_rows, for (int i = 0; i < 4; ++i) for (int j = 0; j < n; ++j) out[i] += a[i * n + j])

KERNEL(carries_some_bumps, for (int i = 0; i < n; ++i) if (a[i] & 1) *out++ = i)
KERNEL(carries_a_read_sum, for (int i = 0; i < n; ++i) out[2] += out[i])
KERNEL(carries_a_wider_read, for (int i = 0; i < n; ++i) out[0] += ((char *)out)[3] + a[i])
KERNEL(carries_some_sums, for (int i = 0; i < n; ++i) if (a[i] & 1) out[0] += i)

int main(void) {
  static int a[256], out[256];
  long (*kernels[])(const int *, int *, int) = {
      bumps,          bumps_first,        bumps_while,        bumps_backwards,      bumps_to_an_end,
      counts_twice,   bumps_by_a_stride,  bumps_and_goes_on,  counts_down_and_up,   counts_beside_a_pointer,
      counts_wider,   counts_by_a_value,  tests_ahead,        tests_far_below,      tests_a_size,
      sums_in_memory, sums_two,           sums_rows,          carries_some_bumps,   carries_a_read_sum,
      carries_some_sums, carries_a_wider_read};
  for (unsigned at = 0; at < sizeof kernels / sizeof *kernels; ++at)
    for (int n = 0; n < 20; n += 1 + n / 3) {
      for (int i = 0; i < 256; ++i)
        a[i] = i * i / 3, out[i] = n - i;
      kernels[at](a, out, n);
    }
}
