/* Dual-softmax matching: the confidence of a correspondence between two cells is the product of a softmax over the
 * keyframe's cells and one over the view's. Geometric verification is Hough voting for one translation, and each
 * correspondence counts by how near its own translation lies to that:
 *
 *     score = max over t of sum over correspondences of cosine * confidence * kernel(its translation - t) / cells
 *
 * A translation is a coarse model of a change of view, and that is useful: moving along the route scales the image,
 * which no translation explains, so the nearest keyframe wins. */
#include "tasks/place/matching.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* Unpacks a cell's first components, to unit length. */
static void unpack(const view_matcher *matcher, const uint8_t *restrict packed, float *restrict values)
{
    int square = 0;
    for (int i = 0; i < matcher->dimensions / 2; i++) {
        int16_t low = (int16_t)(2 * (packed[i] & 15) - 15), high = (int16_t)(2 * (packed[i] >> 4) - 15);
        square += low * low + high * high;
        /* Even components first: any order gives the same cosines, and this one vectorises. */
        values[i] = low;
        values[matcher->dimensions / 2 + i] = high;
    }
    matcher->kernels->binary(NN_MULTIPLY, values, 1, &(float){1 / sqrtf((float)square)}, 0, values,
                             matcher->dimensions);
}

static void take_cells(view_matcher *matcher, const percept_view *view, const uint8_t *is_free)
{
    int cells = matcher->columns * matcher->rows, textured = 0;
    for (int cell = 0; cell < cells; cell++) {
        bool takes_part = !is_free || is_free[cell];
        textured += matcher->is_evidence[cell] = takes_part && (!view->textured || view->textured[cell]);
        if (cell % matcher->cell_step != 0)
            continue;
        float *values = matcher->other + cell / matcher->cell_step * matcher->dimensions;
        matcher->free_cells += takes_part;
        if (takes_part)
            unpack(matcher, view->descriptors + cell * matcher->cell_bytes, values);
        else
            memset(values, 0, matcher->dimensions * sizeof *values);
    }
    matcher->is_textured = (float)textured >= MIN_TEXTURED_SHARE * (float)cells;
}

percept_status matcher_create(percept_job *job, const nn_kernels *kernels, const percept_vocabulary *vocabulary,
                              const percept_view *view, const uint8_t *is_free, match_level level, view_matcher *made)
{
    const vocabulary_header *header = vocabulary->header;
    int64_t cells = vocabulary->cell_count, sides[] = {header->columns, header->rows},
            stored = header->stored_dimensions;
    view_matcher matcher = {kernels, (int)sides[0], (int)sides[1], .cell_bytes = (int)stored / 2};
    matcher.dimensions = (int)(level == MATCH_COARSE ? MIN(stored, COARSE_DIMENSIONS) : stored);
    matcher.cell_step = level == MATCH_COARSE ? 2 : 1;
    matcher.used_cells = (int)divide_up(cells, matcher.cell_step);
    float **arrays[] = {&matcher.packed, &matcher.other,   &matcher.affinities,   &matcher.column_sums,
                        &matcher.votes,  &matcher.blurred, &matcher.smoothing[0], &matcher.smoothing[1]};
    int64_t sizes[] = {packed_floats(kernels, matcher.dimensions, matcher.used_cells),
                       cells * matcher.dimensions,
                       cells * matcher.used_cells,
                       cells,
                       4 * cells,
                       4 * cells,
                       4 * sides[0] * sides[0],
                       4 * sides[1] * sides[1]};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        if (!(*arrays[i] = job_alloc(job, sizes[i], sizeof(float))))
            return job_failure(job);
    }
    if (!(matcher.correspondences =
              job_alloc(job, cells * MAX_CORRESPONDENCES_A_CELL, sizeof *matcher.correspondences)))
        return job_failure(job);
    if (!(matcher.is_evidence = job_alloc(job, cells, sizeof(bool))))
        return job_failure(job);
    take_cells(&matcher, view, is_free);
    pack_panels(kernels, matcher.other, 1, matcher.dimensions, matcher.dimensions, matcher.used_cells, matcher.packed);
    for (int axis = 0; axis < 2; axis++) {
        for (int64_t i = 0, bins = 2 * sides[axis]; i < bins * bins; i++) {
            int64_t offset = i % bins - i / bins;
            float distance = (float)offset / (KERNEL_HALF_WIDTH[axis] * (float)sides[axis]);
            matcher.smoothing[axis][i] = 1 / (1 + distance * distance);
        }
    }
    *made = matcher;
    return PERCEPT_OK;
}

/* Has a row for each of the keyframe's cells, and a column for each used cell of the view. */
static void compute_affinities(view_matcher *matcher, const uint8_t *keyframe)
{
    int cells = matcher->columns * matcher->rows, width = matcher->used_cells;
    for (int cell = 0; cell < cells; cell++)
        unpack(matcher, keyframe + cell * matcher->cell_bytes, matcher->other + cell * matcher->dimensions);

    /* With AVX-512 this takes half the time of OpenBLAS 0.3.21's sgemm, and it is most of a search. */
    multiply_packed(matcher->kernels, matcher->other, matcher->packed, cells, matcher->dimensions, width,
                    matcher->affinities);
    matcher->kernels->unary(NN_SCALED_EXP, INVERSE_TEMPERATURE, 0, matcher->affinities, matcher->affinities,
                            (int64_t)cells * width);
    memset(matcher->column_sums, 0, width * sizeof(float));
    for (int row = 0; row < cells; row++)
        matcher->kernels->binary(NN_ADD, matcher->column_sums, 1, matcher->affinities + row * width, 1,
                                 matcher->column_sums, width);
}

static int find_correspondences(view_matcher *matcher)
{
    int count = 0;
    for (int row = 0; row < matcher->columns * matcher->rows; row++) {
        const float *affinities = matcher->affinities + row * matcher->used_cells;
        float row_sum = matcher->kernels->reduce(NN_ADD, affinities, matcher->used_cells);
        int preferred[MAX_CORRESPONDENCES_A_CELL];
        int preferred_count = matcher->kernels->find_above(affinities, matcher->used_cells,
                                                           row_sum / MAX_CORRESPONDENCES_A_CELL, preferred);
        for (int i = 0; i < preferred_count; i++) {
            float affinity = affinities[preferred[i]],
                  confidence = affinity / row_sum * (affinity / matcher->column_sums[preferred[i]]);
            int cell = preferred[i] * matcher->cell_step;
            if (confidence > MIN_CONFIDENCE && affinity > 1)
                matcher->correspondences[count++] =
                    (cell_correspondence){{(int16_t)(cell % matcher->columns), (int16_t)(cell / matcher->columns)},
                                          {(int16_t)(row % matcher->columns), (int16_t)(row / matcher->columns)},
                                          confidence * logf(affinity) / INVERSE_TEMPERATURE};
        }
    }
    return count;
}

/* The accumulator's bin for a correspondence, along one axis. A translation of 0 is in the middle. */
static int bin_of(const view_matcher *matcher, const cell_correspondence *match, int axis)
{
    return (axis ? matcher->rows : matcher->columns) + match->keyframe[axis] - match->query[axis];
}

/* Gives the index of the smoothed accumulator's peak. The kernel is separable, so smoothing is two matrix products. */
static int vote_translation(view_matcher *matcher, int count)
{
    int width = 2 * matcher->columns, height = 2 * matcher->rows;
    memset(matcher->votes, 0, sizeof(float) * width * height);
    for (const cell_correspondence *match = matcher->correspondences; match < matcher->correspondences + count; match++)
        matcher->votes[bin_of(matcher, match, 1) * width + bin_of(matcher, match, 0)] += match->weight;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, height, width, width, 1, matcher->votes, width,
                matcher->smoothing[0], width, 0, matcher->blurred, width);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, height, width, height, 1, matcher->smoothing[1], height,
                matcher->blurred, width, 0, matcher->votes, width);
    return (int)cblas_isamax(width * height, matcher->votes, 1);
}

match_result matcher_match(view_matcher *matcher, const uint8_t *keyframe)
{
    compute_affinities(matcher, keyframe);
    match_result found = {0};
    int count = find_correspondences(matcher), peak = vote_translation(matcher, count),
        bins[] = {2 * matcher->columns, 2 * matcher->rows};
    const int peak_bin[] = {peak % bins[0], peak / bins[0]};
    float cells = (float)MAX(matcher->free_cells, 1), regions[REGIONS] = {0};
    for (cell_correspondence *match = matcher->correspondences; match < matcher->correspondences + count; match++) {
        int column = match->query[0], row = match->query[1];
        for (int axis = 0; axis < 2; axis++)
            match->weight *= matcher->smoothing[axis][peak_bin[axis] * bins[axis] + bin_of(matcher, match, axis)];
        found.score += match->weight;
        if (matcher->is_evidence[row * matcher->columns + column])
            regions[row * REGION_ROWS / matcher->rows * REGION_COLUMNS + column * REGION_COLUMNS / matcher->columns] +=
                match->weight;
    }
    int matching_regions = 0;
    float enough =
        MAX(MIN_REGION_SCORE * cells / REGIONS, MIN_REGION_SHARE * matcher->kernels->reduce(NN_MAX, regions, REGIONS));
    for (int i = 0; i < REGIONS; i++)
        matching_regions += regions[i] >= enough;
    found.spread = (float)matching_regions / REGIONS;
    found.score = MIN(found.score / cells, 1);
    return found;
}

float matcher_cosine(const view_matcher *matcher, int cell, int keyframe_cell)
{
    return logf(matcher->affinities[keyframe_cell * matcher->used_cells + cell]) / INVERSE_TEMPERATURE;
}

float cell_cosine(const uint8_t *first, const uint8_t *second, int bytes)
{
    int product = 0, first_square = 0, second_square = 0;
    for (int shift = 0; shift <= 4; shift += 4) {
        for (int i = 0; i < bytes; i++) {
            int16_t a = (int16_t)(2 * (first[i] >> shift & 15) - 15), b = (int16_t)(2 * (second[i] >> shift & 15) - 15);
            product += a * b;
            first_square += a * a;
            second_square += b * b;
        }
    }
    return (float)product / sqrtf((float)first_square * (float)second_square);
}
