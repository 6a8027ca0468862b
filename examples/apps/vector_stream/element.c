#include "vector_stream.h"

double scaled(double x, double factor) { return factor * x; }

double scaled_sum(double x, double y, double factor) { return x + scaled(y, factor); }
