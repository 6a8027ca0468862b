/* C++: counting values into buckets of uneven width, with `std::upper_bound` on a vector. */
#include <algorithm>
#include <loom/loom.h>
#include <vector>

#include "example.h"

LOOM_ACCEL()
void bucketize(const std::vector<float> &values, const std::vector<float> &bounds, std::vector<int> &counts) {
  for (float value : values)
    ++counts[std::upper_bound(bounds.begin(), bounds.end(), value) - bounds.begin()];
}

int main() {
  std::vector<float> values(150), bounds{1, 2, 5, 10, 20, 50, 100, 200, 500};
  std::generate(values.begin(), values.end(), [] { return 1000.0f / (1 + random_below(1200)); });
  std::vector<int> counts(bounds.size() + 1);
  bucketize(values, bounds, counts);
  for (int count : counts)
    printf("%d ", count);
  puts("in the buckets");
}
