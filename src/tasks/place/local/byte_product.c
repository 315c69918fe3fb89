#include "tasks/place/local/byte_product.h"

/* The sums are exact, so a set that keeps to floats can borrow from any other. */
static const nn_kernels *with_integers(const nn_kernels *kernels)
{
    kernels = kernels->multiply_bytes ? kernels : nn_kernels_named("auto");
    return kernels->multiply_bytes ? kernels : nn_kernels_named("portable");
}

static float *panel_at(const byte_matrix *matrix, int first)
{
    return matrix->panels + (size_t)first * (PANEL_HEADER_ROWS + matrix->depth / 4);
}

percept_status byte_matrix_create(percept_job *job, const nn_kernels *kernels, const float *values, const float *scales,
                                  int depth, int columns, byte_matrix *matrix)
{
    kernels = with_integers(kernels);
    *matrix =
        (byte_matrix){kernels, depth, columns,
                      job_alloc(job, packed_floats(kernels, PANEL_HEADER_ROWS + depth / 4, columns), sizeof(float))};
    float *floats = job_alloc(job, (size_t)depth * kernels->panel_width, sizeof(float));
    if (!matrix->panels || !floats)
        return job_failure(job);
    for (int first = 0; first < columns; first += kernels->panel_width) {
        int count = MIN(columns - first, kernels->panel_width);
        pack_panels(kernels, values + (size_t)first * depth, 1, depth, depth, count, floats);
        kernels->quantise_panel(floats, depth, count, scales + first, 1, panel_at(matrix, first));
    }
    job_release(job, floats);
    return PERCEPT_OK;
}

int byte_matrix_multiply(const byte_matrix *matrix, int first, const byte_rows *rows, float *products, int stride)
{
    int columns = MIN(matrix->columns - first, matrix->kernels->panel_width);
    matrix->kernels->multiply_bytes(&(nn_product){
        rows->bytes, rows->stride, rows->taps, rows->tap_count, matrix->depth / 4 / rows->tap_count,
        panel_at(matrix, first), products, stride, rows->count, columns, .quantiser = rows->quantiser, .shares = 1});
    return columns;
}
