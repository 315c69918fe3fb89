#include "tasks/place/local/gradient_field.h"

#include "core/vectorised.h"
#include "tasks/place/tuning.h"

#include <math.h>

static const float SMOOTHING = 0.8F, CONTRAST_WINDOW = 4, POOLING = 2.5F, CORNER_WINDOW = 3.1F; /* deviations, pixels */

enum { ALONG_U, ALONG_V, LENGTH, PLANE, BLURRED, WORKING_PICTURES };

/* Divides the gradients by the contrast around them, so that shadows and highlights count alike. */
VECTORISED static void find_gradients(const nn_kernels *kernels, const grey_image *grey,
                                      grey_image work[WORKING_PICTURES])
{
    int width = grey->width, height = grey->height;
    float *restrict x = work[ALONG_U].values, *restrict y = work[ALONG_V].values, *length = work[LENGTH].values;
    grey_blur(kernels, grey, SMOOTHING, &work[BLURRED]);
    for (int v = 0; v < height; v++) {
        const float *row = work[BLURRED].values + v * width, *above = v > 0 ? row - width : row,
                    *below = v < height - 1 ? row + width : row;
        x[v * width] = x[v * width + width - 1] = 0;
        for (int u = 1; u < width - 1; u++)
            x[v * width + u] = row[u + 1] - row[u - 1];
        for (int u = 0; u < width; u++)
            y[v * width + u] = below[u] - above[u];
    }
    for (int i = 0; i < width * height; i++)
        length[i] = sqrtf(x[i] * x[i] + y[i] * y[i]);
    grey_blur(kernels, &work[LENGTH], CONTRAST_WINDOW, &work[BLURRED]);
    for (int i = 0; i < width * height; i++) {
        float factor = 1 / (work[BLURRED].values[i] + GRADIENT_NOISE);
        x[i] *= factor;
        y[i] *= factor;
        length[i] *= factor;
    }
}

static void pool_plane(const nn_kernels *kernels, grey_image work[WORKING_PICTURES], float sigma, float *cells)
{
    const grey_image *blurred = &work[BLURRED];
    grey_blur_rows(kernels, &work[PLANE], sigma, FIELD_CELL, &work[BLURRED]);
    for (int v = 0; v < blurred->height; v += FIELD_CELL) {
        for (int u = 0; u < blurred->width; u += FIELD_CELL)
            *cells++ = blurred->values[v * blurred->width + u];
    }
}

static percept_status find_corners(percept_job *job, const nn_kernels *kernels, grey_image work[WORKING_PICTURES],
                                   gradient_field *field)
{
    int cells = field->width * field->height;
    float *tensor = field->corners = job_alloc(job, cells, 3 * sizeof(float));
    if (!tensor)
        return job_failure(job);
    for (int k = 0; k < 3; k++) {
        kernels->binary(NN_MULTIPLY, work[k < 2 ? ALONG_U : ALONG_V].values, 1, work[k < 1 ? ALONG_U : ALONG_V].values,
                        1, work[PLANE].values, (int64_t)work->width * work->height);
        pool_plane(kernels, work, CORNER_WINDOW, tensor + k * cells);
    }
    for (int i = 0; i < cells; i++) {
        float uu = tensor[i], uv = tensor[cells + i], vv = tensor[2 * cells + i];
        float mean = (uu + vv) / 2, gap = sqrtf((uu - mean) * (uu - mean) + uv * uv);
        field->corners[i] = mean - gap > MIN_CORNER_ISOTROPY * (mean + gap) ? mean - gap : 0;
    }
    return PERCEPT_OK;
}

VECTORISED percept_status gradient_field_create(percept_job *job, const nn_kernels *kernels, const grey_image *picture,
                                                bool with_corners, gradient_field *field)
{
    grey_image grey = *picture, work[WORKING_PICTURES];
    for (int i = 0; i < WORKING_PICTURES; i++)
        TRY(grey_create(job, grey.width, grey.height, &work[i]));
    *field = (gradient_field){(int)divide_up(grey.width, FIELD_CELL), (int)divide_up(grey.height, FIELD_CELL),
                              MAX(grey.width, grey.height), .extent = extent_of(grey.width, grey.height)};
    int cells = field->width * field->height;
    if (!(field->values = job_alloc(job, cells, FIELD_DIRECTIONS * sizeof(float))))
        return job_failure(job);
    find_gradients(kernels, &grey, work);
    for (int k = 0; k < FIELD_DIRECTIONS; k++) {
        float cosine = cosf((float)M_PI_4 * (float)k), sine = sinf((float)M_PI_4 * (float)k);
        for (int i = 0; i < grey.width * grey.height; i++) {
            float excess = fabsf(cosine * work[ALONG_U].values[i] + sine * work[ALONG_V].values[i]) -
                           (float)M_SQRT1_2 * work[LENGTH].values[i];
            work[PLANE].values[i] = (excess + fabsf(excess)) / 2;
        }
        pool_plane(kernels, work, POOLING, field->values + k * cells);
    }
    kernels->unary(NN_SQRT, 0, 0, field->values, field->values, (int64_t)FIELD_DIRECTIONS * cells);
    if (with_corners)
        TRY(find_corners(job, kernels, work, field));
    for (int i = 0; i < WORKING_PICTURES; i++)
        job_release(job, work[i].values);
    return PERCEPT_OK;
}

picture_point gradient_field_point(const gradient_field *field, int cell, float complex offset)
{
    int column = cell % field->width, row = cell / field->width;
    float complex pixel = FIELD_CELL * ((float)column + (float)row * I + offset) + 0.5F + 0.5F * I;
    return pixel / (float)field->side + point_from_shares(field->extent, 0, 0);
}
