/* The fully connected CRF of Krähenbühl and Koltun. */
#ifndef MODEL_CRF_H
#define MODEL_CRF_H

#include "nn/kernels/kernels.h"

#include <percept/segment.h>

typedef struct {
    int width, height;
    const float *rgb; /* from 0 to 255 */
    int stride;       /* floats for each pixel, a multiple of 4; those past the classes hold CRF_IMPOSSIBLE */
    float *scores;    /* finite log-probabilities going in, and probabilities coming out */
} crf_image;

#define CRF_IMPOSSIBLE (-1e6F)

percept_status crf_check(const percept_crf *crf, percept_error *error);
percept_status crf_refine(percept_job *job, const nn_kernels *kernels, const percept_crf *crf, const crf_image *image);

#endif
