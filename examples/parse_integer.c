/* Reading a decimal integer, with an early return for a stray character or an overflow. */
#include <loom/loom.h>

#include "example.h"

enum status { PARSED, MALFORMED, OUT_OF_RANGE };

LOOM_ACCEL()
enum status parse_integer(const char *text, int32_t *restrict result) {
  int sign = *text == '-' ? -1 : 1;
  if (*text == '-' || *text == '+')
    ++text;
  int32_t value = 0;
  do {
    if (*text < '0' || *text > '9')
      return MALFORMED;
    if (__builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, sign * (*text - '0'), &value))
      return OUT_OF_RANGE;
  } while (*++text);
  *result = value;
  return PARSED;
}

int main(void) {
  static const char *const texts[] = {"+1804", "-2147483648", "2147483648", "99999999999", "12x", "-"};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; ++i) {
    int32_t value;
    enum status status = parse_integer(texts[i], &value);
    if (status == PARSED)
      printf("%d\n", value);
    else
      puts(status == MALFORMED ? "malformed" : "out of range");
  }
}
