/* Upsamples class scores from their grid to finer pixels, by bilinear interpolation. */
#include "model/scores.h"

#include "core/job.h"
#include "image/probability_maps.h"
#include "model/crf.h"

#include <math.h>
#include <string.h>

static void interpolate(const score_grid *grid, between row, between column, quad *cell)
{
    size_t quads = grid->stride / 4;
    const quad *top = (const quad *)grid->values + (size_t)row.before * grid->columns * quads;
    const quad *bottom = (const quad *)grid->values + (size_t)row.after * grid->columns * quads;
    for (size_t c = 0, left = column.before * quads, right = column.after * quads; c < quads; c++, left++, right++) {
        quad upper = top[left] + column.share * (top[right] - top[left]);
        quad lower = bottom[left] + column.share * (bottom[right] - bottom[left]);
        cell[c] = upper + row.share * (lower - upper);
    }
}

percept_status scores_refine(percept_job *job, const nn_kernels *kernels, const percept_crf *crf,
                             const percept_image *image, const score_grid *grid, score_grid *refined)
{
    *refined = *grid;
    if (grid->count == 1)
        return job_end_stage(job, "crf");
    resampling unpadded = grid->input;
    refined->columns = unpadded.width = (int)MAX(lround(unpadded.source.width * unpadded.scale_u), 1);
    refined->rows = unpadded.height = (int)MAX(lround(unpadded.source.height * unpadded.scale_v), 1);
    refined->scale_u = unpadded.scale_u;
    refined->scale_v = unpadded.scale_v;
    refined->values = job_alloc(job, (size_t)refined->columns * refined->rows, grid->stride * sizeof(float));
    between *columns = between_cells_all(job, 0, refined->columns, grid->scale_u / refined->scale_u, grid->columns);
    float *rgb, *cell = refined->values;
    TRY(cell && columns ? image_resample(job, image, &unpadded, &rgb) : job_failure(job));
    for (int v = 0; v < refined->rows; v++) {
        between row = between_cells(v, grid->scale_v / refined->scale_v, grid->rows);
        for (int u = 0; u < refined->columns; u++, cell += grid->stride)
            interpolate(grid, row, columns[u], (quad *)cell);
    }
    TRY(crf_refine(job, kernels, crf,
                   &(crf_image){refined->columns, refined->rows, rgb, grid->stride, refined->values}));
    job_release(job, rgb);
    return job_end_stage(job, "crf");
}

static uint8_t best_label(const score_grid *grid, const float *cell)
{
    int best = 0;
    for (int k = 1; k < grid->count; k++)
        best = cell[k] > cell[best] ? k : best; // NOLINT(clang-analyzer-core.Undefined*): the stride covers the count
    return grid->labels[best];
}

percept_status scores_to_labels(percept_job *job, const score_grid *grid, percept_box area, int width, uint8_t *labels)
{
    size_t cells = (size_t)grid->columns * grid->rows;
    uint8_t *winners = job_alloc(job, cells, 1);
    between *columns = between_cells_all(job, area.u - grid->input.source.u, area.width, grid->scale_u, grid->columns);
    if (!winners || !columns)
        return job_failure(job);
    for (size_t i = 0; i < cells; i++)
        winners[i] = best_label(grid, grid->values + i * grid->stride);
    for (int v = area.v; v < area.v + area.height; v++) {
        between row = between_cells(v - grid->input.source.v, grid->scale_v, grid->rows);
        const uint8_t *top = winners + (size_t)row.before * grid->columns;
        const uint8_t *bottom = winners + (size_t)row.after * grid->columns;
        uint8_t *out = labels + (size_t)v * width + area.u;
        for (int i = 0; i < area.width; i++) {
            /* A class that wins at all four corners wins between them. */
            uint8_t label = out[i] = top[columns[i].before];
            if (top[columns[i].after] == label && bottom[columns[i].before] == label &&
                bottom[columns[i].after] == label)
                continue;
            quad cell[MAX_CLASSES / 4 + 1];
            interpolate(grid, row, columns[i], cell);
            out[i] = best_label(grid, (const float *)cell);
        }
    }
    job_release(job, winners);
    job_release(job, columns);
    return job_end_stage(job, "labels");
}
