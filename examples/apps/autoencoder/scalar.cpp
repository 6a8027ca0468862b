#include <cmath>

#include "autoencoder.hpp"

float softsign(float x) { return x / (1 + std::abs(x)); }

float squared_difference(float a, float b) { return (a - b) * (a - b); }
