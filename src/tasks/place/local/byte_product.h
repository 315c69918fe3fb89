/* Products of rows of bytes with one matrix of small integers, on the executor's kernels. */
#ifndef TASKS_PLACE_LOCAL_BYTE_PRODUCT_H
#define TASKS_PLACE_LOCAL_BYTE_PRODUCT_H

#include "core/job.h"
#include "nn/kernels/kernels.h"

enum { BYTE_MATRIX_MAX = 63 }; /* the largest integer that every set of kernels takes */

/* Its memory belongs to the job. */
typedef struct {
    const nn_kernels *kernels;
    int depth, columns; /* the first is a multiple of 4 */
    float *panels;
} byte_matrix;

/* Each column's values lie together. They are rounded to multiples of its scale, up to BYTE_MATRIX_MAX of them. */
percept_status byte_matrix_create(percept_job *job, const nn_kernels *kernels, const float *values, const float *scales,
                                  int depth, int columns, byte_matrix *matrix);

/* A row is `tap_count` equal runs of bytes, at these offsets. With no quantiser, it is one run and then its own. */
typedef struct {
    const uint8_t *bytes;
    int count, stride;
    const int64_t *taps;
    int tap_count;
    nn_quantiser quantiser;
} byte_rows;

/* The products with the panel that starts at column `first`. Gives its number of columns. */
int byte_matrix_multiply(const byte_matrix *matrix, int first, const byte_rows *rows, float *products, int stride);

#endif
