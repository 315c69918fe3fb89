#include "tasks/place/static_content.h"

#include "core/vectorised.h"

#include <math.h>
#include <string.h>

enum { WIDTH = BLOCK_COLUMNS * BLOCK_SIDE, HEIGHT = BLOCK_ROWS * BLOCK_SIDE };
static const float STORED_STEP = 0.5F; /* grey levels */

void mask_reduce(const percept_mask *mask, int columns, int rows, uint8_t *selected)
{
    memset(selected, 1, (size_t)columns * rows);
    for (int cell = 0; mask->selected && cell < columns * rows; cell++) {
        int64_t column = cell % columns, row = cell / columns, left = column * mask->width / columns,
                right = divide_up((column + 1) * mask->width, columns);
        for (int64_t v = row * mask->height / rows; v < divide_up((row + 1) * mask->height, rows); v++)
            selected[cell] &= !memchr(mask->selected + v * mask->width + left, 0, right - left);
    }
}

static bool is_same_cell(const percept_vocabulary *vocabulary, const uint8_t *first, const uint8_t *second, size_t cell)
{
    size_t bytes = vocabulary->header->stored_dimensions / 2;
    return cell_cosine(first + cell * bytes, second + cell * bytes, (int)bytes) >= STATIC_CELL_COSINE;
}

bool views_are_alike(const percept_vocabulary *vocabulary, const uint8_t *first, const uint8_t *second)
{
    int possible = (int)vocabulary->cell_count;
    float needed = MAX_STATIC_SHARE * (float)vocabulary->cell_count;
    for (size_t cell = 0; cell < vocabulary->cell_count && (float)possible >= needed; cell++)
        possible -= !is_same_cell(vocabulary, first, second, cell);
    return (float)possible >= needed;
}

static bool is_majority(int votes, int count)
{
    return votes >= 2 && 2 * votes > count;
}

void find_static_cells(const percept_vocabulary *vocabulary, const uint8_t *descriptors, const uint8_t *references,
                       int count, uint8_t *is_free)
{
    for (size_t cell = 0; cell < vocabulary->cell_count; cell++) {
        int votes = 0;
        for (int i = 0; i < count; i++)
            votes += is_same_cell(vocabulary, descriptors,
                                  references + i * percept_vocabulary_descriptor_bytes(vocabulary), cell);
        is_free[cell] &= !is_majority(votes, count);
    }
}

/* For one row of blocks, each one's sum of products between two pictures, with the second shifted along u. */
INLINE void correlate_blocks(const float *first, const float *second, int shift, float *restrict sums)
{
    float columns[WIDTH] = {0};
    for (int u = MAX(-shift, 0); u < WIDTH - MAX(shift, 0); u++) {
        float sum = 0;
        for (int v = 0; v < BLOCK_SIDE; v++)
            sum += first[v * WIDTH + u] * second[v * WIDTH + u + shift];
        columns[u] = sum;
    }
    for (int block = 0; block < BLOCK_COLUMNS; block++) {
        const float *at = columns + block * BLOCK_SIDE;
        float thirds[4];
        for (int i = 0; i < 4; i++)
            thirds[i] = at[i] + at[4 + i] + at[8 + i];
        sums[block] = (thirds[0] + thirds[2]) + (thirds[1] + thirds[3]);
    }
}

VECTORISED static void find_energies(const float *detail, float energies[BLOCKS])
{
    for (int row = 0; row < BLOCK_ROWS; row++)
        correlate_blocks(detail + row * BLOCK_SIDE * WIDTH, detail + row * BLOCK_SIDE * WIDTH, 0,
                         energies + row * BLOCK_COLUMNS);
}

/* From a picture of WIDTH x HEIGHT. */
static percept_status find_detail(percept_job *job, const nn_kernels *kernels, const grey_image *grey,
                                  grey_image *detail)
{
    TRY(grey_create(job, WIDTH, HEIGHT, detail));
    grey_blur(kernels, grey, DETAIL_SCALE, detail);
    kernels->binary(NN_SUBTRACT, grey->values, 1, detail->values, 1, detail->values, WIDTH * HEIGHT);
    return PERCEPT_OK;
}

VECTORISED percept_status detail_store(percept_job *job, const nn_kernels *kernels, const percept_image *image,
                                       stored_detail *restrict stored)
{
    grey_image grey, detail;
    TRY(grey_resample(job, image, WIDTH, HEIGHT, &grey));
    TRY(find_detail(job, kernels, &grey, &detail));
    float *restrict values = detail.values;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        int steps = (int)CLAMP(values[i] / STORED_STEP + copysignf(0.5F, values[i]), -INT8_MAX, INT8_MAX);
        stored->values[i] = (int8_t)steps;
        values[i] = (float)steps * STORED_STEP;
    }
    find_energies(values, stored->energies);
    job_release(job, detail.values);
    job_release(job, grey.values);
    return PERCEPT_OK;
}

/* Whether each of one row of blocks shows the same in a reference. */
VECTORISED static void vote(const float *detail, const float *energies, const stored_detail *reference, int row,
                            int *votes)
{
    float band[BLOCK_SIDE * WIDTH], best[BLOCK_COLUMNS] = {0}, sums[BLOCK_COLUMNS];
    for (int i = 0; i < BLOCK_SIDE * WIDTH; i++)
        band[i] = STORED_STEP * (float)reference->values[row * BLOCK_SIDE * WIDTH + i];
    for (int shift = -MAX_DOT_SHIFT; shift <= MAX_DOT_SHIFT; shift++) {
        correlate_blocks(detail + row * BLOCK_SIDE * WIDTH, band, shift, sums);
        for (int i = 0; i < BLOCK_COLUMNS; i++)
            best[i] = MAX(best[i], sums[i]);
    }
    for (int i = 0, block = row * BLOCK_COLUMNS; i < BLOCK_COLUMNS; i++, block++)
        votes[block] +=
            best[i] > STATIC_BLOCK_CORRELATION * sqrtf(energies[block] * reference->energies[block]) + BLOCK_SIDE;
}

/* Whether the references that are left could still make one of a row's blocks static. */
static bool is_undecided(const int *votes, int left, int count)
{
    for (int i = 0; i < BLOCK_COLUMNS; i++) {
        if (is_majority(votes[i] + left, count))
            return true;
    }
    return false;
}

static void block_means(const grey_image *grey, float means[BLOCKS])
{
    memset(means, 0, BLOCKS * sizeof *means);
    for (int v = 0; v < HEIGHT; v++) {
        for (int column = 0; column < BLOCK_COLUMNS; column++) {
            float sum = 0;
            for (int u = 0; u < BLOCK_SIDE; u++)
                sum += grey->values[v * WIDTH + column * BLOCK_SIDE + u];
            means[v / BLOCK_SIDE * BLOCK_COLUMNS + column] += sum / (BLOCK_SIDE * BLOCK_SIDE);
        }
    }
}

percept_status find_static_blocks(percept_job *job, const nn_kernels *kernels, const percept_image *image,
                                  const grey_image *grey, const percept_mask *mask, const stored_detail *references,
                                  int count, picture_blocks *blocks)
{
    int votes[BLOCKS] = {0};
    float energies[BLOCKS];
    grey_image fitted = *grey, detail;
    if (grey->width != WIDTH || grey->height != HEIGHT)
        TRY(grey_resample(job, image, WIDTH, HEIGHT, &fitted));
    TRY(find_detail(job, kernels, &fitted, &detail));
    find_energies(detail.values, energies);
    for (int row = 0; row < BLOCK_ROWS; row++) {
        for (int i = 0; i < count && is_undecided(votes + row * BLOCK_COLUMNS, count - i, count); i++)
            vote(detail.values, energies, &references[i], row, votes);
    }
    job_release(job, detail.values);
    mask_reduce(mask, BLOCK_COLUMNS, BLOCK_ROWS, blocks->is_free);
    for (int i = 0; i < BLOCKS; i++) {
        blocks->is_free[i] &= !is_majority(votes[i], count);
        blocks->detail[i] = energies[i] / (BLOCK_SIDE * BLOCK_SIDE);
    }
    block_means(&fitted, blocks->grey);
    return PERCEPT_OK;
}

bool block_is_free(const void *blocks, float u, float v)
{
    return ((const picture_blocks *)blocks)->is_free[(int)(v * BLOCK_ROWS) * BLOCK_COLUMNS + (int)(u * BLOCK_COLUMNS)];
}

/* A projector's dots slide along u as the distance changes. */
static bool has_moved(const local_match *match)
{
    picture_point step = (match->keyframe - match->query) * THUMBNAIL_SIDE;
    return fabsf(cimagf(step)) > MAX_STATIC_SHIFT || fabsf(crealf(step)) > MAX_STATIC_SHIFT + MAX_DOT_SHIFT;
}

bool matches_seem_static(const match_list *matches)
{
    int unmoved = 0;
    for (int i = 0; i < matches->count; i++)
        unmoved += !has_moved(&matches->items[i]);
    return unmoved > MIN_STATIC_SHARE * (double)matches->count;
}

percept_status drop_static_matches(percept_job *job, const picture_blocks *blocks, const percept_image *keyframe,
                                   match_list *matches)
{
    float other[BLOCKS] = {0};
    if (keyframe->rgb) {
        grey_image grey;
        TRY(grey_resample(job, keyframe, WIDTH, HEIGHT, &grey));
        block_means(&grey, other);
        job_release(job, grey.values);
    }
    double n = 0, a = 0, b = 0, aa = 0, ab = 0, bb = 0, detail = 0;
    for (int i = 0; i < BLOCKS; i++) {
        double weight = blocks->is_free[i], x = weight * blocks->grey[i], y = weight * other[i];
        n += weight;
        detail += weight * blocks->detail[i];
        a += x;
        b += y;
        aa += x * x;
        ab += x * y;
        bb += y * y;
    }
    /* On a bare wall, the blocks' means show only how the dots happen to cluster. */
    bool are_alike = n * aa - a * a > MIN_COARSE_VARIANCE * n * detail &&
                     fabs(n * ab - a * b) > MIN_STILL_CORRELATION * sqrt((n * aa - a * a) * (n * bb - b * b));
    for (local_match *match = matches->items; match < matches->items + matches->count; match++)
        match->is_kept = are_alike || has_moved(match);
    matches_compact(matches);
    return PERCEPT_OK;
}
