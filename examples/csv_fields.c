/* Counting the fields of each line of comma-separated text: a switch on each character, inside quotes or out. */
#include <loom/loom.h>
#include <stdbool.h>

#include "example.h"

LOOM_ACCEL()
int csv_fields(const char *text, int *restrict fields) {
  int lines = 0, commas = 0;
  bool quoted = false;
  for (;; ++text)
    switch (*text) {
    case '\0':
      return quoted ? -1 : lines;
    case '"':
      quoted = !quoted;
      break;
    case ',':
      if (!quoted)
        ++commas;
      break;
    case '\n':
      if (quoted)
        continue;
      fields[lines++] = commas + 1;
      commas = 0;
      break;
    }
}

int main(void) {
  static char text[601];
  static int fields[600];
  for (int i = 0; i < 600; ++i)
    text[i] = "0123456789.abcde,,,\n"[random_below(20)];
  for (int i = 20; i < 590; i += 50)
    text[i] = text[i + 9] = '"';
  printf("%d lines\n", csv_fields(text, fields));
  SHOW(fields);
  printf("%d\n", csv_fields("warp,\"weft", fields));
}
