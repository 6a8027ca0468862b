/* One transformer block: attention and then a feed-forward network, each after a layer norm and added to its input. */
#include <math.h>
#include <stdio.h>

#include "numeric.h"
#include "reader.h"
#include "transformer.h"

enum { MOST_VALUES = MOST_TOKENS * MOST_WIDTH };

struct block {
  struct norm attention_norm, feed_forward_norm;
  struct layer query, key, value, output, up, down;
};

static void read_norm(struct reader *reader, struct norm *norm, int width) {
  read_floats(reader, "a norm's gain", norm->gain, width);
  read_floats(reader, "a norm's bias", norm->bias, width);
}

static void read_layer(struct reader *reader, struct layer *layer, int inputs, int outputs) {
  layer->inputs = inputs;
  layer->outputs = outputs;
  read_floats(reader, "a layer's weight", layer->weight, outputs * inputs);
  read_floats(reader, "a layer's bias", layer->bias, outputs);
}

static void read_block(struct reader *reader, struct block *block, int width, int hidden) {
  read_norm(reader, &block->attention_norm, width);
  read_layer(reader, &block->query, width, width);
  read_layer(reader, &block->key, width, width);
  read_layer(reader, &block->value, width, width);
  read_layer(reader, &block->output, width, width);
  read_norm(reader, &block->feed_forward_norm, width);
  read_layer(reader, &block->up, width, hidden);
  read_layer(reader, &block->down, hidden, width);
}

static void print_size(const char *stage, const float *stream, int n) {
  printf("%s: root mean square %.5f\n", stage, sqrtf(dot(stream, stream, n) / n));
}

int main(int argc, char **argv) {
  static struct block block;
  static float stream[MOST_VALUES], normed[MOST_VALUES], mixed[MOST_VALUES], update[MOST_VALUES];
  static float query[MOST_VALUES], key[MOST_VALUES], value[MOST_VALUES];

  struct reader reader = reader_open(argc, argv);
  int tokens = read_int(&reader, "the number of tokens", 1, MOST_TOKENS);
  int width = read_int(&reader, "the width", 1, MOST_WIDTH);
  int hidden = read_int(&reader, "the number of hidden units", 1, MOST_WIDTH);
  read_block(&reader, &block, width, hidden);
  read_floats(&reader, "a token's value", stream, tokens * width);
  reader_close(&reader);
  print_size("input", stream, tokens * width);

  layer_norm(&block.attention_norm, stream, normed, tokens, width);
  linear(&block.query, normed, query, tokens);
  linear(&block.key, normed, key, tokens);
  linear(&block.value, normed, value, tokens);
  attend(query, key, value, mixed, tokens, width);
  linear(&block.output, mixed, update, tokens);
  for (int i = 0; i < tokens * width; ++i)
    stream[i] += update[i];
  print_size("after attention", stream, tokens * width);

  layer_norm(&block.feed_forward_norm, stream, normed, tokens, width);
  feed_forward(&block.up, &block.down, normed, stream, tokens);
  print_size("after feed-forward", stream, tokens * width);

  printf("last token:");
  for (int i = 0; i < width; ++i)
    printf(" %.3f", stream[(tokens - 1) * width + i]);
  putchar('\n');
}
