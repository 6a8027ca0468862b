/* Anomaly detection: a sample is anomalous if an autoencoder copies it much worse than it does the median sample. */
#include <algorithm>
#include <cstdio>

#include "autoencoder.hpp"
#include "reader.h"

template <std::size_t Size> static void read_array(reader &data, const char *what, std::array<float, Size> &numbers) {
  read_floats(&data, what, numbers.data(), Size);
}

template <typename In, typename Out> static void read_layer(reader &data, Layer<In, Out> &layer) {
  for (In &row : layer.weights)
    read_array(data, "a layer's weight", row);
  read_array(data, "a layer's bias", layer.bias);
}

static float median(std::vector<float> numbers) {
  auto middle = numbers.begin() + numbers.size() / 2;
  std::nth_element(numbers.begin(), middle, numbers.end());
  return *middle;
}

int main(int argc, char **argv) {
  reader data = reader_open(argc, argv);
  std::vector<Sample> samples(read_int(&data, "the number of samples", 1, 100000));
  float factor = read_float(&data, "the threshold, as a multiple of the median error", 1, 1000);
  Encoder encoder;
  Decoder decoder;
  read_layer(data, encoder);
  read_layer(data, decoder);
  for (Sample &sample : samples)
    read_array(data, "a sample's value", sample);
  reader_close(&data);

  std::vector<Code> codes(samples.size());
  std::vector<Sample> copies(samples.size());
  std::vector<float> errors(samples.size());
  encode(encoder, samples, codes.data());
  decode(decoder, codes, copies.data());
  measure_errors(samples, copies.data(), errors.data());

  float usual = median(errors);
  std::printf("%zu samples, median error %.5f\n", samples.size(), usual);
  for (std::size_t i = 0; i < errors.size(); ++i)
    if (errors[i] > factor * usual)
      std::printf("sample %zu is anomalous: error %.5f\n", i, errors[i]);
}
