/* One element-wise loop, as it is and with each kind of factor. */
#include <loom/loom.h>

enum { N = 4096 };

#define SUM(name, pragma)                                                                                              \
  LOOM_ACCEL() void name(const float *restrict a, const float *restrict b, float *restrict c, int n) {                 \
    pragma for (int i = 0; i < n; ++i) c[i] = a[i] + b[i];                                                             \
  }
SUM(plain, )
SUM(contiguous, LOOM_PARALLEL(4))
SUM(interleaved, LOOM_PARALLEL(4, interleaved))
SUM(unrolled, LOOM_UNROLL(4))

int main(void) {
  static float a[N], b[N], c[N];
  plain(a, b, c, N);
  contiguous(a, b, c, N);
  interleaved(a, b, c, N);
  unrolled(a, b, c, N);
}
