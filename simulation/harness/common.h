// What both harnesses need: numbers to and from Loom on the standard streams, and the model of the black boxes.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// Loom ends a harness by closing its input.
static bool receive(uint64_t &number) { return fread(&number, sizeof number, 1, stdin) == 1; }

static void send(uint64_t number) { fwrite(&number, sizeof number, 1, stdout); }

template <typename Float> static uint64_t call(int mode, uint64_t first, uint64_t second) {
  Float a, b, y;
  memcpy(&a, &first, sizeof a);
  memcpy(&b, &second, sizeof b);
  // In the order of `LIBRARY_FUNCTIONS`.
  static Float (*const binary[])(Float, Float) = {std::fmod, std::pow, std::atan2};
  static Float (*const unary[])(Float) = {std::exp,  std::exp2, std::expm1, std::log,  std::log2, std::log10,
                                          std::log1p, std::sin,  std::cos,   std::tan,  std::asin, std::acos,
                                          std::atan, std::sinh, std::cosh,  std::tanh, std::cbrt, std::erf};
  y = mode < 3 ? binary[mode](a, b) : mode < 21 ? unary[mode - 3](a) : 0;
  uint64_t bits = 0;
  memcpy(&bits, &y, sizeof y);
  return bits;
}

extern "C" long long loom_call(int mode, unsigned char is_double, long long a, long long b) {
  return is_double ? call<double>(mode, a, b) : call<float>(mode, a, b);
}
