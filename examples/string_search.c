/* The first place at which one string occurs in another. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
const char *string_search(const char *text, const char *word) {
  for (; *text; ++text) {
    int matched = 0;
    while (word[matched] && text[matched] == word[matched])
      ++matched;
    if (!word[matched])
      return text;
  }
  return NULL;
}

int main(void) {
  const char *text = "the warp runs along the loom, and the weft runs across the warp";
  puts(string_search(text, "the weft"));
  puts(string_search(text, "shuttle") ? "found" : "not found");
}
