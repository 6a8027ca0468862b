/* The configuration layout of one fabric, as `loom rtl` writes it. layout.json has the same facts.
 *
 * LOOM_AT_<component> is the address of a component's block, and LOOM_<module>_<field> the offset and the width of a
 * field in it. Blocks cannot be read back, so build one in memory, and write its words that are not zero. */
#ifndef LOOM_LAYOUT_H
#define LOOM_LAYOUT_H

#include <stdint.h>

#define LOOM_STATUS_RUNNING 1u
#define LOOM_STATUS_DONE 2u
#define LOOM_STATUS_UNLOCKED 4u

/* MACROS */

/* As in `loom_set(block, LOOM_<module>_<field>, 0, value)`. `index` counts the entries of a table. */
static inline void loom_set(uint32_t *block, uint32_t offset, uint32_t bits, uint32_t index, uint64_t value) {
  for (uint32_t bit = 0; bit < bits; bit++) {
    uint32_t at = offset + index * bits + bit;
    block[at / 32] = (block[at / 32] & ~(1u << at % 32)) | (uint32_t)(value >> bit & 1) << at % 32;
  }
}

#endif
