/* The 32-bit MurmurHash3, whose tail is a switch that falls through. With seed 0, "hello" gives 248bfa47. */
#include <loom/loom.h>
#include <string.h>

#include "example.h"

static uint32_t rotate(uint32_t x, int by) { return x << by | x >> (32 - by); }

static uint32_t scramble(uint32_t word) { return rotate(word * 0xcc9e2d51, 15) * 0x1b873593; }

LOOM_ACCEL()
uint32_t murmur3(const uint8_t *bytes, size_t n, uint32_t seed) {
  uint32_t hash = seed, tail = 0;
  for (size_t i = 0; i < n / 4; ++i, bytes += 4) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    hash = rotate(hash ^ scramble(word), 13) * 5 + 0xe6546b64;
  }
  switch (n % 4) {
  case 3:
    tail |= bytes[2] << 16;
    /* fall through */
  case 2:
    tail |= bytes[1] << 8;
    /* fall through */
  case 1:
    hash ^= scramble(tail | bytes[0]);
  }
  hash ^= (uint32_t)n;
  hash = (hash ^ hash >> 16) * 0x85ebca6b;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  return hash ^ hash >> 16;
}

int main(void) {
  static uint8_t block[256];
  FILL(block, 0, 256);
  printf("%08x\n", murmur3((const uint8_t *)"hello", 5, 0));
  for (size_t skipped = 0; skipped < 4; ++skipped)
    printf("%08x\n", murmur3(block + skipped, sizeof block - skipped, 42));
}
