#include <functional>
#include <loom/loom.h>
#include <numeric>

#include "autoencoder.hpp"

template <typename In, typename Out, typename Activation>
static void forward(const Layer<In, Out> &layer, const In &in, Out &out, Activation activation) {
  for (std::size_t unit = 0; unit < out.size(); ++unit)
    out[unit] = activation(std::inner_product(in.begin(), in.end(), layer.weights[unit].begin(), layer.bias[unit]));
}

LOOM_ACCEL()
void encode(const Encoder &encoder, const std::vector<Sample> &samples, Code *__restrict codes) {
  for (const Sample &sample : samples)
    forward(encoder, sample, *codes++, [](float x) { return softsign(x); });
}

LOOM_ACCEL()
void decode(const Decoder &decoder, const std::vector<Code> &codes, Sample *__restrict copies) {
  for (const Code &code : codes)
    forward(decoder, code, *copies++, [](float x) { return x; });
}

LOOM_ACCEL()
void measure_errors(const std::vector<Sample> &samples, const Sample *copies, float *__restrict errors) {
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Sample &sample = samples[i];
    float sum = std::inner_product(sample.begin(), sample.end(), copies[i].begin(), 0.0f, std::plus<>(),
                                   squared_difference);
    errors[i] = sum / sample.size();
  }
}
