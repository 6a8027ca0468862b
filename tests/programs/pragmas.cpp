#include "pragmas.h"

namespace shapes {

LOOM_ACCEL() int named_counts(int n) {
  int sum = 0;
  LOOM_TRIPCOUNT(min = 1, max = 100);
  for (int i = 0; i < n; ++i) {
    LOOM_TRIPCOUNT(typical = 64, avg = 70, min = 1, max = 1024);
    for (int j = 0; j < n; ++j)
      sum += i ^ j;
  }
  return sum;
}

} // namespace shapes

int main() { return !check() || shapes::named_counts(3) != 12; }
