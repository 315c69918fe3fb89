/* NumPy's .npy files. */
#ifndef IMAGE_NPY_H
#define IMAGE_NPY_H

#include "image/raster.h"

enum { NPY_MAX_RANK = 6 };

typedef struct {
    int rank;
    int64_t dims[NPY_MAX_RANK];
    sample_kind kind;
    int sample_bytes;
    bool big_endian, fortran_order;
    const char *data; /* inside the file, which holds all of it; not aligned */
} npy_array;

percept_status npy_parse(const percept_file *file, npy_array *array, percept_error *error);

/* A cloud that no picture could hold: a list, as one row, or x, y and z with three more channels. Of any other file,
 * `points` gets no samples. */
percept_status npy_decode_points(percept_job *job, const percept_file *file, raster *points);

percept_status npy_save_floats(const char *path, int rank, const int64_t *dims, const float *values,
                               percept_error *error);

#endif
