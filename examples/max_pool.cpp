/* C++: max pooling over two-by-two windows, on images whose sizes are template arguments. */
#include <algorithm>
#include <array>
#include <loom/loom.h>

#include "example.h"

template <int Rows, int Columns> struct Image {
  static constexpr int rows = Rows, columns = Columns;
  std::array<int16_t, Rows * Columns> pixels;

  int16_t &operator()(int row, int column) { return pixels[row * Columns + column]; }
  int16_t operator()(int row, int column) const { return pixels[row * Columns + column]; }
};

LOOM_ACCEL()
void max_pool(const Image<24, 32> &in, Image<12, 16> &__restrict out) {
  for (int y = 0; y < out.rows; ++y)
    for (int x = 0; x < out.columns; ++x)
      out(y, x) = std::max({in(2 * y, 2 * x), in(2 * y, 2 * x + 1), in(2 * y + 1, 2 * x), in(2 * y + 1, 2 * x + 1)});
}

int main() {
  Image<24, 32> in;
  Image<12, 16> out;
  for (int16_t &pixel : in.pixels)
    pixel = static_cast<int>(random_below(2000)) - 1000;
  max_pool(in, out);
  show("out", out.pixels.data(), sizeof out.pixels);
}
