#include "reader.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { WORD_SIZE = 64 };

__attribute__((noreturn, format(printf, 2, 3))) static void fail(const struct reader *reader, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s:%d: ", reader->path, reader->line);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(1);
}

/* The next character that is not part of a comment. */
static int next_character(struct reader *reader) {
  int c = getc(reader->file);
  if (c == '#')
    while (c != '\n' && c != EOF)
      c = getc(reader->file);
  if (ferror(reader->file))
    fail(reader, "cannot read: %s", strerror(errno));
  return c;
}

/* False at the end of the file. A character that cannot be printed becomes `?`. */
static bool next_word(struct reader *reader, char word[WORD_SIZE]) {
  int c, length = 0;
  while (isspace(c = next_character(reader)))
    reader->line += c == '\n';
  for (; c != EOF && !isspace(c); c = next_character(reader)) {
    if (length == WORD_SIZE - 1)
      fail(reader, "a word is longer than %d characters", WORD_SIZE - 1);
    word[length++] = isprint(c) ? c : '?';
  }
  ungetc(c, reader->file);
  word[length] = '\0';
  return length > 0;
}

static void expect_word(struct reader *reader, const char *what, char word[WORD_SIZE]) {
  if (!next_word(reader, word))
    fail(reader, "expected %s, but the file ends", what);
}

struct reader reader_open(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s DATA_FILE\n", argv[0]);
    exit(2);
  }
  struct reader reader = {fopen(argv[1], "r"), argv[1], 1};
  if (!reader.file) {
    fprintf(stderr, "%s: cannot open: %s\n", argv[1], strerror(errno));
    exit(1);
  }
  return reader;
}

int read_int(struct reader *reader, const char *what, int least, int most) {
  char word[WORD_SIZE], *end;
  expect_word(reader, what, word);
  long long number = strtoll(word, &end, 10);
  if (*end || number < least || number > most)
    fail(reader, "expected %s, an integer from %d to %d, but found \"%s\"", what, least, most, word);
  return (int)number;
}

float read_float(struct reader *reader, const char *what, float least, float most) {
  char word[WORD_SIZE], *end;
  expect_word(reader, what, word);
  float number = strtof(word, &end);
  if (*end || !(number >= least && number <= most))
    fail(reader, "expected %s, a number from %.7g to %.7g, but found \"%s\"", what, least, most, word);
  return number;
}

void read_floats(struct reader *reader, const char *what, float *numbers, int count) {
  for (int i = 0; i < count; ++i)
    numbers[i] = read_float(reader, what, -1e6f, 1e6f);
}

void reader_close(struct reader *reader) {
  char word[WORD_SIZE];
  if (next_word(reader, word))
    fail(reader, "expected the end of the file, but found \"%s\"", word);
  fclose(reader->file);
}
