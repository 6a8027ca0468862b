/* A radix-2 fast Fourier transform in place, which leaves its bins in bit-reversed order. */
#include <loom/loom.h>
#include <math.h>

#include "example.h"

struct sample {
  float re, im;
};

LOOM_ACCEL()
void fft(struct sample *x, int n) {
  for (int half = n / 2; half > 0; half /= 2)
    for (int k = 0; k < half; ++k) {
      float angle = -3.14159265f * k / half, c = cosf(angle), s = sinf(angle);
      for (int i = k; i < n; i += 2 * half) {
        struct sample a = x[i], b = x[i + half];
        float re = a.re - b.re, im = a.im - b.im;
        x[i] = (struct sample){a.re + b.re, a.im + b.im};
        x[i + half] = (struct sample){re * c - im * s, re * s + im * c};
      }
    }
}

int main(void) {
  static struct sample x[64];
  for (int i = 0; i < 64; ++i)
    x[i].re = (i % 8 < 4 ? 1 : -1) + random_below(100) / 400.0f;
  fft(x, 64);
  printf("bin 8 = %.3f%+.3fi\n", x[4].re, x[4].im);
  SHOW(x);
}
