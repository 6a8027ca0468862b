/* Reads an application's data file: numbers between white space, where `#` starts a comment that runs to the end of its
 * line. Any error is reported with its file and line, and ends the program with status 1. */
#ifndef READER_H
#define READER_H

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

struct reader {
  FILE *file;
  const char *path;
  int line;
};

/* Opens the file that is the program's one argument. Other arguments end the program with status 2. */
struct reader reader_open(int argc, char **argv);
/* `what` names the number in an error. Both limits are allowed. */
int read_int(struct reader *reader, const char *what, int least, int most);
float read_float(struct reader *reader, const char *what, float least, float most);
/* Reads `count` numbers, none of them beyond a million either way. */
void read_floats(struct reader *reader, const char *what, float *numbers, int count);
/* Checks that nothing is left to read. */
void reader_close(struct reader *reader);

#ifdef __cplusplus
}
#endif

#endif
