#include "nn/ops/matrix.h"

#include <string.h>

enum { MIN_BYTE_DEPTH = 16, MAX_BYTE_DEPTH = 32768, MIN_BYTE_COLUMNS = 8 };

bool matrix_suits_bytes(int64_t depth, int64_t columns)
{
    return depth >= MIN_BYTE_DEPTH && depth <= MAX_BYTE_DEPTH && columns >= MIN_BYTE_COLUMNS;
}

static float weight_at(const matrix_view *weights, int64_t row, int64_t column)
{
    return weights->values[row * weights->depth_stride + column * weights->column_stride];
}

/* Finds the largest scale of which a column's weights are all multiples, by at most 255. Recovering it from the weights
 * lets them be folded and transposed like any others. */
static bool find_scale(const matrix_view *weights, int64_t column, float *scale)
{
    int64_t depth = weights->runs * weights->run, k = -1;
    float peak = 1e-20F;
    for (int64_t row = 0; row < depth; row++)
        peak = fmaxf(peak, fabsf(weight_at(weights, row, column)));
    for (int levels = 1; levels <= UINT8_MAX && k < depth; levels++) {
        *scale = peak / (float)levels;
        for (k = 0; k < depth && fabsf(remainderf(weight_at(weights, k, column) / *scale, 1)) < 1e-3F;)
            k++;
    }
    return k == depth;
}

bool matrix_takes_bytes(const nn_graph *graph, int input, const matrix_view *weights)
{
    bool takes = graph->kernels->multiply_bytes && graph->values[input].quantiser.bytes;
    for (int64_t column = 0; takes && !graph->calibrated && column < weights->columns; column++)
        takes = find_scale(weights, column, &(float){0});
    return takes;
}

static int64_t run_words(const packed_matrix *matrix)
{
    return matrix->bytes ? divide_up(matrix->run, sizeof(float)) : matrix->run;
}

int64_t matrix_panel_rows(const packed_matrix *matrix)
{
    return (matrix->bytes ? PANEL_HEADER_ROWS : 0) + matrix->shares * matrix->runs * run_words(matrix);
}

void matrix_quantise_panel(const nn_kernels *kernels, const matrix_view *panel, int64_t shares, float *floats,
                           float *quantised)
{
    int64_t width = round_up(panel->columns, kernels->lanes), padded = round_up(panel->run, sizeof(float));
    for (int64_t run = 0; run < panel->runs; run++) {
        float *rows = floats + run * padded * width;
        pack_panels(kernels, panel->values + run * panel->run * panel->depth_stride, panel->depth_stride,
                    panel->column_stride, panel->run, panel->columns, rows);
        memset(rows + panel->run * width, 0, (padded - panel->run) * width * sizeof *rows);
    }
    kernels->quantise_panel(floats, panel->runs * padded, panel->columns, panel->scales, shares, quantised);
}

/* Finds the scales of weights that came quantised, and the shares into which the kernels need them split. */
static percept_status keep_integers(nn_graph *graph, const matrix_view *weights, float **scales, int64_t *shares,
                                    percept_error *error)
{
    const nn_kernels *kernels = graph->kernels;
    if (!(*scales = arena_alloc(&graph->arena, weights->columns, sizeof **scales, error)))
        return failure(error);
    for (int64_t column = 0; column < weights->columns; column++) {
        find_scale(weights, column, &(*scales)[column]);
        for (int64_t k = 0; k < weights->runs * weights->run; k++) {
            int64_t integer = lrintf(weight_at(weights, k, column) / (*scales)[column]);
            *shares = MAX(*shares, integer < 0 ? divide_up(-integer, -kernels->min_weight)
                                               : divide_up(integer, kernels->max_weight));
        }
    }
    return PERCEPT_OK;
}

percept_status matrix_pack(nn_graph *graph, const matrix_view *weights, bool bytes, packed_matrix *matrix,
                           percept_error *error)
{
    const nn_kernels *kernels = graph->kernels;
    *matrix = (packed_matrix){bytes, weights->runs, weights->run, weights->columns, .shares = 1};
    float *scales = NULL;
    if (bytes && !graph->calibrated)
        TRY(keep_integers(graph, weights, &scales, &matrix->shares, error));
    int64_t rows = matrix_panel_rows(matrix), width = kernels->panel_width;
    matrix->panels = arena_alloc(&graph->arena, packed_floats(kernels, rows, weights->columns), sizeof(float), error);
    if (!matrix->panels)
        return failure(error);
    if (!bytes) {
        pack_panels(kernels, weights->values, weights->depth_stride, weights->column_stride, rows, weights->columns,
                    matrix->panels);
        return PERCEPT_OK;
    }
    const float *known = scales ? scales : weights->scales;
    float *floats = arena_alloc(&graph->arena, 4 * rows * width, sizeof *floats, error);
    if (!floats)
        return failure(error);
    for (int64_t column = 0; column < weights->columns; column += width) {
        matrix_view panel = *weights;
        panel.values += column * weights->column_stride;
        panel.columns = MIN(weights->columns - column, width);
        panel.scales = known ? known + column : NULL;
        matrix_quantise_panel(kernels, &panel, matrix->shares, floats, matrix->panels + column * rows);
    }
    arena_release(&graph->arena, floats);
    arena_release(&graph->arena, scales);
    return PERCEPT_OK;
}

void matrix_multiply(const nn_kernels *kernels, const packed_matrix *matrix, int64_t column, nn_product *product)
{
    product->tap_count = matrix->runs;
    product->depth = run_words(matrix);
    product->shares = matrix->shares;
    product->b = matrix->panels + column * matrix_panel_rows(matrix);
    product->columns = MIN(matrix->columns - column, kernels->panel_width);
    (matrix->bytes ? kernels->multiply_bytes : kernels->multiply)(product);
}
