/* Arithmetic that the kernels of several applications call. It is plain C, built as a static library. */
#ifndef NUMERIC_H
#define NUMERIC_H

float dot(const float *a, const float *b, int n);
float relu(float x);
/* Turns scores into positive weights that add up to 1, in place. */
void softmax(float *scores, int n);

#endif
