/* Grey pictures as floats from 0 to 255, and Gaussian blur. */
#ifndef TASKS_PLACE_LOCAL_GREY_H
#define TASKS_PLACE_LOCAL_GREY_H

#include "core/job.h"
#include "nn/kernels/kernels.h"

#include <percept/frame.h>

typedef struct {
    int width, height;
    float *values;
} grey_image;

/* These belong to the job. */
percept_status grey_create(percept_job *job, int width, int height, grey_image *grey);
percept_status grey_resample(percept_job *job, const percept_image *image, int width, int height, grey_image *grey);
/* The same with a given longer side. */
percept_status grey_fit(percept_job *job, const percept_image *image, int side, grey_image *grey);

/* A small picture is enlarged, but only so far as it has detail to show. */
static inline int working_side(const percept_image *image, int wanted)
{
    return (int)MIN(wanted, 2.5 * MAX(image->width, image->height));
}

/* `sigma` is in pixels, at most 5. The result is another picture of the same size, which is at most GREY_MAX_SIDE wide.
 */
enum { GREY_MAX_SIDE = 640 };
void grey_blur(const nn_kernels *kernels, const grey_image *grey, float sigma, grey_image *blurred);
/* The same for only every `step`-th row. */
void grey_blur_rows(const nn_kernels *kernels, const grey_image *grey, float sigma, int step, grey_image *blurred);

#endif
