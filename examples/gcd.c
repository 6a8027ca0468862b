/* Euclid's algorithm: a kernel that touches no memory. */
#include <loom/loom.h>

#include "example.h"

LOOM_ACCEL()
uint64_t gcd(uint64_t a, uint64_t b) {
  while (b != 0) {
    uint64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

int main(void) {
  printf("%llu\n", (unsigned long long)gcd(1071, 462));
  printf("%llu\n", (unsigned long long)gcd(12200160415121876738u, 7540113804746346429u));
  printf("%llu\n", (unsigned long long)gcd(17, 0));
}
