#ifndef VECTOR_STREAM_H
#define VECTOR_STREAM_H

/* element.c: the arithmetic on one element, which the kernels share with the check on the host. */

double scaled(double x, double factor);
double scaled_sum(double x, double y, double factor);

/* kernels.c */

void copy(const double *x, double *restrict out, int n);
void scale(const double *x, double *restrict out, int n, double factor);
void add(const double *x, const double *y, double *restrict out, int n);
/* out = x + factor * y */
void triad(const double *x, const double *y, double *restrict out, int n, double factor);

#endif
