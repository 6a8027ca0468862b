#ifndef AUTOENCODER_HPP
#define AUTOENCODER_HPP

#include <array>
#include <cstddef>
#include <vector>

using Sample = std::array<float, 12>;
using Code = std::array<float, 3>;

/* A fully connected layer between two kinds of array. */
template <typename In, typename Out> struct Layer {
  std::array<In, std::tuple_size_v<Out>> weights;
  Out bias;
};

using Encoder = Layer<Sample, Code>;
using Decoder = Layer<Code, Sample>;

/* scalar.cpp */

/* x / (1 + |x|): close to x near 0, and always between -1 and 1. */
float softsign(float x);
float squared_difference(float a, float b);

/* kernels.cpp. Each writes one result for each element of its vector. */

void encode(const Encoder &encoder, const std::vector<Sample> &samples, Code *__restrict codes);
void decode(const Decoder &decoder, const std::vector<Code> &codes, Sample *__restrict copies);
/* The mean squared difference between each sample and its copy. */
void measure_errors(const std::vector<Sample> &samples, const Sample *copies, float *__restrict errors);

#endif
