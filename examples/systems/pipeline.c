/* A pipeline of three kernels. One calibrates a signal, and a multicast channel takes that to the other two as it comes. */
#include <loom/loom.h>
#include <stdio.h>

enum { SAMPLES = 4096 };

LOOM_ACCEL()
void calibrate(const short *raw, LOOM_STREAM int *restrict level, int n) {
  for (int i = 0; i < n; ++i)
    level[i] = (raw[i] * 181 >> 7) - 12;
}

LOOM_ACCEL()
void smooth(LOOM_STREAM const int *level, int *restrict trend, int n) {
  int sum = 0;
  for (int i = 0; i < n; ++i) {
    sum += level[i];
    trend[i] = sum >> 4;
  }
}

LOOM_ACCEL()
long energy(LOOM_STREAM const int *level, int n) {
  long sum = 0;
  for (int i = 0; i < n; ++i)
    sum += (long)level[i] * level[i];
  return sum;
}

int main(void) {
  static short raw[SAMPLES];
  static int level[SAMPLES], trend[SAMPLES];
  for (int i = 0; i < SAMPLES; ++i)
    raw[i] = (short)(i * 37 % 201 - 90);

  calibrate(raw, level, SAMPLES);
  smooth(level, trend, SAMPLES);
  long total = energy(level, SAMPLES);

  printf("energy %ld, trend ends at %d\n", total, trend[SAMPLES - 1]);
}
