/* C++: a template, a lambda and a standard container, once inlined. */
#include <loom/loom.h>
#include <vector>

#include "example.h"

template <typename T, typename Step> static void each(T *first, T *last, Step step) {
  for (; first != last; ++first)
    step(*first);
}

LOOM_ACCEL()
void transform(std::vector<int> &numbers, int floor) {
  each(numbers.data(), numbers.data() + numbers.size(), [floor](int &x) { x = x < floor ? floor : 3 * x + 1; });
}

int main() {
  std::vector<int> numbers;
  for (int i = 0; i < 200; ++i)
    numbers.push_back(random_below(1000));
  transform(numbers, 100);
  show("numbers", numbers.data(), numbers.size() * sizeof(int));
}
