/* Four loops that memory bounds, run in rounds over three arrays: copy, scale, add and triad. */
#include <stdio.h>

#include "reader.h"
#include "vector_stream.h"

/* A round makes two accesses to an element in each of copy and scale, and three in each of add and triad. */
enum { MOST_ELEMENTS = 1 << 16, ACCESSES = 10 };

/* What the rounds make of one element of the first array. */
static double expected(double a, int rounds, double factor) {
  for (int round = 0; round < rounds; ++round) {
    double b = scaled(a, factor);
    a = scaled_sum(b, a + b, factor);
  }
  return a;
}

int main(int argc, char **argv) {
  static float start[MOST_ELEMENTS];
  static double a[MOST_ELEMENTS], b[MOST_ELEMENTS], c[MOST_ELEMENTS];

  struct reader reader = reader_open(argc, argv);
  int n = read_int(&reader, "the number of elements", 1, MOST_ELEMENTS);
  int rounds = read_int(&reader, "the number of rounds", 1, 100);
  double factor = read_float(&reader, "the factor", -10, 10);
  read_floats(&reader, "an element", start, n);
  reader_close(&reader);

  for (int i = 0; i < n; ++i)
    a[i] = start[i];
  for (int round = 0; round < rounds; ++round) {
    copy(a, c, n);
    scale(c, b, n, factor);
    add(a, b, c, n);
    triad(b, c, a, n, factor);
  }

  double sum = 0;
  int wrong = 0;
  for (int i = 0; i < n; ++i) {
    sum += a[i];
    wrong += a[i] != expected(start[i], rounds, factor);
  }
  printf("%d rounds over %d elements: %zu bytes moved\n", rounds, n, sizeof *a * ACCESSES * n * rounds);
  printf("sum %.6f, %d elements wrong\n", sum, wrong);
  return wrong > 0;
}
