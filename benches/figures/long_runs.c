/* Launches of millions of firings, in which the engines' speed is not that of starting up. */
#include <loom/loom.h>
#include <stdint.h>

enum { SIDE = 96, COUNT = 1 << 18 };

LOOM_ACCEL() void product(const float *a, const float *b, float *restrict c, int n) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int k = 0; k < n; ++k)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

LOOM_ACCEL() uint32_t checksum(const uint8_t *bytes, int n) {
  uint32_t crc = -1;
  for (int i = 0; i < n; ++i) {
    crc ^= bytes[i];
    for (int bit = 0; bit < 8; ++bit)
      crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
  }
  return crc;
}

LOOM_ACCEL() void tally(const uint8_t *bytes, int n, int *bins) {
  for (int i = 0; i < n; ++i)
    ++bins[bytes[i]];
}

LOOM_ACCEL() void average(const uint8_t *a, uint8_t *restrict b, int n) {
  for (int i = 0; i < n - 1; ++i)
    b[i] = (a[i] + a[i + 1] + 1) >> 1;
}

int main(void) {
  static float a[SIDE * SIDE], b[SIDE * SIDE], c[SIDE * SIDE];
  static uint8_t bytes[COUNT], smooth[COUNT];
  static int bins[256];
  for (unsigned i = 0; i < COUNT; ++i)
    bytes[i] = i * i >> 5, a[i % (SIDE * SIDE)] = bytes[i], b[i % (SIDE * SIDE)] = i % 7;
  product(a, b, c, SIDE), checksum(bytes, COUNT / 4), tally(bytes, COUNT, bins), average(bytes, smooth, COUNT);
}
