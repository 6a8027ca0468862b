/* The kernels of a transformer block. Matrices are in row order, with a row for each token. */
#ifndef TRANSFORMER_H
#define TRANSFORMER_H

enum { MOST_TOKENS = 32, MOST_WIDTH = 64 };

struct norm {
  float gain[MOST_WIDTH], bias[MOST_WIDTH];
};

/* A fully connected layer, with a row of weights for each output. */
struct layer {
  int inputs, outputs;
  float weight[MOST_WIDTH * MOST_WIDTH], bias[MOST_WIDTH];
};

void layer_norm(const struct norm *norm, const float *in, float *restrict out, int tokens, int width);
void linear(const struct layer *layer, const float *in, float *restrict out, int tokens);
/* Causal attention with one head: a token sees itself and those before it. */
void attend(const float *query, const float *key, const float *value, float *restrict out, int tokens, int width);
/* Adds the two layers' result to `stream`, with a ReLU between them. */
void feed_forward(const struct layer *up, const struct layer *down, const float *in, float *restrict stream,
                  int tokens);

#endif
