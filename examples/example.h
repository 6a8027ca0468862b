/* Inputs and output for the examples, the same on every machine. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* A pseudo-random number below `bound`. */
static inline uint32_t random_below(uint32_t bound) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(state >> 32) % bound;
}

/* Fills an array of any arithmetic type with numbers from `least` up to `least + span`. */
#define FILL(array, least, span)                                                                                       \
  for (size_t at = 0; at < sizeof(array) / sizeof *(array); ++at)                                                      \
  (array)[at] = (least) + (span) * (random_below(1 << 20) / 1048576.0)

/* Prints a hash of an array's bytes. */
#define SHOW(array) show(#array, array, sizeof(array))

static inline void show(const char *name, const void *bytes, size_t size) {
  uint32_t hash = 2166136261u;
  for (size_t at = 0; at < size; ++at)
    hash = (hash ^ ((const unsigned char *)bytes)[at]) * 16777619u;
  printf("%s: %08x\n", name, hash);
}

#endif
