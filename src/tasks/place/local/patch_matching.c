#include "tasks/place/local/patch_matching.h"

#include "tasks/place/local/gradient_field.h"
#include "tasks/place/tuning.h"

#include <math.h>

/* A patch is SAMPLES x SAMPLES cells of the field, STEP cells apart, in each direction. */
enum {
    SAMPLES = 7,
    STEP = 2,
    RADIUS = STEP * (SAMPLES / 2),
    AREA = SAMPLES * SAMPLES,
    DIMENSIONS = FIELD_DIRECTIONS * AREA
};
enum { CORNER_BLOCK = 5, PEAK_RADIUS = 2, BATCH = 24 }; /* cells; cells; patches */

/* Where a sample lies in the field's values, from its patch's first cell. */
static int sample_offset(const gradient_field *field, int dimension)
{
    return (dimension / AREA * field->height + dimension / SAMPLES % SAMPLES * STEP) * field->width +
           dimension % SAMPLES * STEP;
}

/* To zero mean in each direction and unit length, so that a product is a normalised cross-correlation. */
static void describe_patch(const gradient_field *field, int first_cell, float *descriptor)
{
    float means[FIELD_DIRECTIONS] = {0}, square = 1e-9F;
    for (int i = 0; i < DIMENSIONS; i++)
        means[i / AREA] += (descriptor[i] = field->values[first_cell + sample_offset(field, i)]) / AREA;
    for (int i = 0; i < DIMENSIONS; i++) {
        descriptor[i] -= means[i / AREA];
        square += descriptor[i] * descriptor[i];
    }
    for (int i = 0; i < DIMENSIONS; i++)
        descriptor[i] /= sqrtf(square);
}

static bool is_peak(const float *at, int width)
{
    for (int k = 0; k < 9; k++) {
        if (at[(k / 3 - 1) * width + k % 3 - 1] > *at)
            return false;
    }
    return true;
}

static void add_best_corner(patch_matcher *matcher, const gradient_field *field, const feature_filter *filter, int left,
                            int top)
{
    int best = -1, width = field->width;
    float strongest = MIN_CORNER_RESPONSE, shares[2];
    for (int v = top; v < MIN(top + CORNER_BLOCK, field->height - RADIUS); v++) {
        for (int at = v * width + left; at < v * width + MIN(left + CORNER_BLOCK, width - RADIUS); at++) {
            if (field->corners[at] > strongest && is_peak(field->corners + at, width))
                strongest = field->corners[best = at];
        }
    }
    if (best < 0)
        return;
    picture_point centre = gradient_field_point(field, best, 0);
    point_to_shares(field->extent, centre, shares);
    if (!filter->allows(filter->context, shares[0], shares[1]))
        return;
    describe_patch(field, best - RADIUS * width - RADIUS, matcher->descriptors + matcher->count * DIMENSIONS);
    matcher->centres[matcher->count++] = centre;
}

percept_status patch_matcher_create(percept_job *job, const nn_kernels *kernels, const percept_image *query,
                                    const feature_filter *filter, patch_matcher *matcher)
{
    gradient_field field;
    int side = working_side(query, THUMBNAIL_SIDE);
    TRY(gradient_field_create(job, kernels, query, side, true, &field));
    size_t blocks = divide_up(field.width, CORNER_BLOCK) * divide_up(field.height, CORNER_BLOCK);
    *matcher = (patch_matcher){kernels, side, 0, job_alloc(job, blocks, sizeof(picture_point)),
                               job_alloc(job, blocks, DIMENSIONS * sizeof(float))};
    if (!matcher->centres || !matcher->descriptors)
        return job_failure(job);
    for (int top = RADIUS; top < field.height - RADIUS; top += CORNER_BLOCK) {
        for (int left = RADIUS; left < field.width - RADIUS; left += CORNER_BLOCK)
            add_best_corner(matcher, &field, filter, left, top);
    }
    return PERCEPT_OK;
}

/* Every patch of a keyframe, numbered by its first cell. Those that would wrap round the edge have a factor of 0. */
typedef struct {
    const nn_kernels *kernels;
    gradient_field field;
    int count;
    float *packed, *factors; /* the patches as columns; one over each one's length about its means */
    float *scores;           /* BATCH rows */
    int *places;
} dense_patches;

static void find_factors(dense_patches *dense)
{
    const gradient_field *field = &dense->field;
    float *sums = dense->scores, *squares = sums + dense->count, *plane = squares + dense->count, ones[AREA];
    const float *samples[AREA], *squared[AREA];
    for (int direction = 0, cells = field->width * field->height; direction < FIELD_DIRECTIONS; direction++) {
        const float *values = field->values + direction * cells;
        dense->kernels->binary(NN_MULTIPLY, values, 1, values, 1, plane, cells);
        for (int i = 0; i < AREA; i++) {
            samples[i] = values + sample_offset(field, i);
            squared[i] = plane + sample_offset(field, i);
            ones[i] = 1;
        }
        dense->kernels->blend(samples, ones, AREA, sums, dense->count);
        dense->kernels->blend(squared, ones, AREA, squares, dense->count);
        for (int i = 0; i < dense->count; i++)
            dense->factors[i] += squares[i] - sums[i] * sums[i] / AREA;
    }
    for (int i = 0; i < dense->count; i++)
        dense->factors[i] = i % field->width < field->width - 2 * RADIUS ? 1 / sqrtf(MAX(dense->factors[i], 1e-3F)) : 0;
}

static percept_status prepare_dense(percept_job *job, dense_patches *dense)
{
    const nn_kernels *kernels = dense->kernels;
    const gradient_field *field = &dense->field;
    dense->count = (field->height - 2 * RADIUS) * field->width - 2 * RADIUS;
    dense->packed = job_alloc(job, packed_floats(kernels, DIMENSIONS, dense->count), sizeof(float));
    dense->factors = job_zeroed(job, dense->count, sizeof(float));
    dense->scores = job_alloc(job, (size_t)BATCH * field->width * field->height, sizeof(float));
    dense->places = job_alloc(job, dense->count, sizeof(int));
    if (!dense->packed || !dense->factors || !dense->scores || !dense->places)
        return job_failure(job);
    for (int first = 0; first < dense->count; first += kernels->panel_width) {
        int columns = MIN(kernels->panel_width, dense->count - first);
        for (int i = 0; i < DIMENSIONS; i += SAMPLES)
            pack_panels(kernels, field->values + first + sample_offset(field, i), STEP, 1, SAMPLES, columns,
                        dense->packed + (size_t)first * DIMENSIONS + packed_floats(kernels, i, columns));
    }
    find_factors(dense);
    return PERCEPT_OK;
}

static void correlate(dense_patches *dense, const float *descriptors, int count)
{
    multiply_packed(dense->kernels, descriptors, dense->packed, count, DIMENSIONS, dense->count, dense->scores);
    for (float *row = dense->scores; row < dense->scores + count * dense->count; row += dense->count)
        dense->kernels->binary(NN_MULTIPLY, row, 1, dense->factors, 1, row, dense->count);
}

static float vertex(const float *peak, int step)
{
    return (peak[-step] - peak[step]) / (2 * (peak[-step] - 2 * *peak + peak[step]) - 1e-9F);
}

/* False unless the scores have one clear peak, away from the edges. */
static bool find_peak(const dense_patches *dense, float *scores, float *best, picture_point *centre)
{
    int width = dense->field.width;
    *best = dense->kernels->reduce(NN_MAX, scores, dense->count);
    if (dense->kernels->find_above(scores, dense->count, nextafterf(*best, -1), dense->places) < 1)
        return false;
    int at = dense->places[0];
    if (at < width || at + width >= dense->count || at % width == 0 || at % width >= width - 2 * RADIUS - 1)
        return false;
    *centre = gradient_field_point(&dense->field, at + RADIUS * width + RADIUS,
                                   vertex(scores + at, 1) + vertex(scores + at, width) * I);
    for (int row = at - PEAK_RADIUS * width; row <= at + PEAK_RADIUS * width; row += width) {
        for (int i = MAX(row - PEAK_RADIUS, 0); i <= MIN(row + PEAK_RADIUS, dense->count - 1); i++)
            scores[i] = 0;
    }
    return is_nearer(*best, dense->kernels->reduce(NN_MAX, scores, dense->count), PATCH_RATIO);
}

static void compare_with_mirror(const patch_matcher *matcher, dense_patches *dense, const float *best,
                                local_match *matches, int count)
{
    float mirrored[BATCH][DIMENSIONS] = {0};
    for (int k = 0; k < count; k++) {
        const float *descriptor = matcher->descriptors + matches[k].query_feature * DIMENSIONS;
        for (int i = 0; i < DIMENSIONS; i++)
            mirrored[k][i] = descriptor[(FIELD_DIRECTIONS - i / AREA) % FIELD_DIRECTIONS * AREA +
                                        i % AREA / SAMPLES * SAMPLES + SAMPLES - 1 - i % SAMPLES];
    }
    correlate(dense, mirrored[0], count);
    for (int k = 0; k < count; k++)
        matches[k].is_distinctive =
            is_nearer(best[matches[k].query_feature],
                      dense->kernels->reduce(NN_MAX, dense->scores + k * dense->count, dense->count), MIRROR_RATIO);
}

percept_status patches_match(percept_job *job, const patch_matcher *matcher, const percept_image *keyframe,
                             match_list *matches)
{
    dense_patches dense = {.kernels = matcher->kernels};
    float *best = job_alloc(job, matcher->count, sizeof *best);
    *matches = (match_list){job_alloc(job, matcher->count, sizeof(local_match)), 0};
    TRY(best && matches->items
            ? gradient_field_create(job, matcher->kernels, keyframe, matcher->side, false, &dense.field)
            : job_failure(job));
    if (MIN(dense.field.width, dense.field.height) <= 2 * RADIUS)
        return PERCEPT_OK;
    TRY(prepare_dense(job, &dense));
    for (int i = 0; i < matcher->count; i++) {
        local_match *match = &matches->items[matches->count];
        if (i % BATCH == 0)
            correlate(&dense, matcher->descriptors + i * DIMENSIONS, MIN(BATCH, matcher->count - i));
        *match = (local_match){matcher->centres[i], .similarity = 1, .query_feature = i};
        matches->count += find_peak(&dense, dense.scores + i % BATCH * dense.count, &best[i], &match->keyframe);
    }
    matches_mark_coherent(matches);
    matches_compact(matches);
    for (int first = 0; first < matches->count; first += BATCH)
        compare_with_mirror(matcher, &dense, best, matches->items + first, MIN(BATCH, matches->count - first));
    job_release(job, dense.packed);
    job_release(job, dense.scores);
    return job_check(job);
}
