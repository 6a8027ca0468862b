/* Prints a test program's data in hex, so that two builds can be compared bit for bit. */
#ifndef HARNESS_H
#define HARNESS_H

#include <arm_math.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum kind { INTEGER, FLOAT, DOUBLE };

static void show(const char *name, const void *data, size_t bytes, size_t width, enum kind kind) {
  printf("%s:", name);
  for (size_t at = 0; at < bytes; at += width) {
    union {
      uint64_t bits;
      float as_float;
      double as_double;
    } element = {0};
    memcpy(&element, (const char *)data + at, width);
    if ((kind == FLOAT && isnan(element.as_float)) || (kind == DOUBLE && isnan(element.as_double)))
      printf(" nan");
    else
      printf(" %0*" PRIx64, (int)(2 * width), element.bits);
  }
  printf("\n");
}

#define REQUIRE(status) ((status) == ARM_MATH_SUCCESS ? (void)0 : abort())
#define KIND(value) _Generic((value), float: FLOAT, double: DOUBLE, default: INTEGER)
#define SHOW(value) show(#value, &(value), sizeof(value), sizeof(value), KIND(value))
#define SHOW_ARRAY(array) show(#array, array, sizeof(array), sizeof(*array), KIND(*array))

#endif
