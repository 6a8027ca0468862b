/* Base64 encoding, from a constant alphabet, with padding at the end. */
#include <loom/loom.h>

#include "example.h"

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

LOOM_ACCEL()
void base64(const uint8_t *bytes, int n, char *restrict text) {
  for (int i = 0; i < n; i += 3) {
    uint32_t group = bytes[i] << 16;
    if (i + 1 < n)
      group |= bytes[i + 1] << 8;
    if (i + 2 < n)
      group |= bytes[i + 2];
    *text++ = ALPHABET[group >> 18];
    *text++ = ALPHABET[group >> 12 & 63];
    *text++ = i + 1 < n ? ALPHABET[group >> 6 & 63] : '=';
    *text++ = i + 2 < n ? ALPHABET[group & 63] : '=';
  }
  *text = '\0';
}

int main(void) {
  static uint8_t block[299];
  static char text[401];
  base64((const uint8_t *)"warp and weft", 13, text);
  puts(text);
  FILL(block, 0, 256);
  base64(block, sizeof block, text);
  SHOW(text);
}
