/* The stages of the pipeline, in order. A signal is a row of samples for each sensor, cut into frames. */
#ifndef PIPELINE_H
#define PIPELINE_H

enum { SENSORS = 4, FRAME = 8, TAPS = 3, FEATURES = 6, MOST_FRAMES = 64 };

/* Smooths each sensor's row, repeating its first sample before the start. */
void filter(const float *taps, const float *raw, float *restrict smooth, int samples);
/* Gives each frame of each sensor its features: the positive parts of its products with the rows of `basis`. */
void project(const float *basis, const float *smooth, float *restrict features, int frames);
/* Gives each frame a weight for each sensor, from how well the sensor's features match `query`. */
void attend(const float *query, const float *features, float *restrict weights, int frames);
/* Mixes the sensors into one row, by their weights in each frame. */
void fuse(const float *weights, const float *smooth, float *restrict fused, int samples);

#endif
