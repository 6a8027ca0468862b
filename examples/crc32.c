/* CRC-32, a bit at a time. The check value of "123456789" is cbf43926. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
uint32_t crc32(const uint8_t *bytes, size_t n) {
  uint32_t crc = 0xffffffff;
  for (size_t i = 0; i < n; ++i) {
    crc ^= bytes[i];
    for (int bit = 0; bit < 8; ++bit)
      crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
  }
  return ~crc;
}

int main(void) {
  static uint8_t block[200];
  FILL(block, 0, 256);
  printf("%08x\n", crc32((const uint8_t *)"123456789", 9));
  printf("%08x\n", crc32(block, sizeof block));
}
