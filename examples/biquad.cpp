/* C++: a cascade of second-order filters, each an object that keeps its state between launches. */
#include <array>
#include <loom/loom.h>
#include <vector>

#include "example.h"

template <typename T> struct Section {
  T b0, b1, b2, a1, a2;
  T z1 = 0, z2 = 0;

  T operator()(T in) {
    T out = b0 * in + z1;
    z1 = b1 * in - a1 * out + z2;
    z2 = b2 * in - a2 * out;
    return out;
  }
};

using Cascade = std::array<Section<float>, 2>;

LOOM_ACCEL()
void biquad(Cascade &cascade, std::vector<float> &samples) {
  for (float &sample : samples)
    for (auto &section : cascade)
      sample = section(sample);
}

int main() {
  Cascade low_pass{{{0.0619f, 0.1238f, 0.0619f, -1.0486f, 0.2961f}, {0.0780f, 0.1559f, 0.0780f, -1.3209f, 0.6327f}}};
  std::vector<float> block(64);
  for (int launch = 0; launch < 2; ++launch) {
    for (float &sample : block)
      sample = random_below(2000) / 1000.0f - 1;
    biquad(low_pass, block);
    show("block", block.data(), block.size() * sizeof(float));
  }
}
