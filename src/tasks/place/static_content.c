#include "tasks/place/static_content.h"

#include "tasks/place/local/grey.h"

#include <math.h>
#include <string.h>

enum { BLOCK_SIDE = 12, WIDTH = BLOCK_COLUMNS * BLOCK_SIDE, HEIGHT = BLOCK_ROWS * BLOCK_SIDE };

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
    int same = 0;
    for (size_t cell = 0; cell < vocabulary->cell_count; cell++)
        same += is_same_cell(vocabulary, first, second, cell);
    return (float)same >= MAX_STATIC_SHARE * (float)vocabulary->cell_count;
}

static bool is_majority(int votes, int count)
{
    return votes >= 2 && 2 * votes > count;
}

void find_static_cells(const percept_vocabulary *vocabulary, const uint8_t *descriptors, uint8_t *const *references,
                       int count, uint8_t *is_free)
{
    for (size_t cell = 0; cell < vocabulary->cell_count; cell++) {
        int votes = 0;
        for (int i = 0; i < count; i++)
            votes += is_same_cell(vocabulary, descriptors, references[i], cell);
        is_free[cell] &= !is_majority(votes, count);
    }
}

/* Each block's sum of products between two pictures, with the second shifted along u. */
static void correlate_blocks(const nn_kernels *kernels, const float *first, const float *second, int shift,
                             float sums[BLOCKS])
{
    float products[BLOCK_SIDE][WIDTH] = {0}, columns[WIDTH], ones[BLOCK_SIDE];
    const float *rows[BLOCK_SIDE];
    int start = MAX(-shift, 0), length = WIDTH - MAX(shift, -shift);
    for (int row = 0; row < BLOCK_ROWS; row++) {
        for (int i = 0; i < BLOCK_SIDE; i++) {
            int at = (row * BLOCK_SIDE + i) * WIDTH + start;
            kernels->binary(NN_MULTIPLY, first + at, 1, second + at + shift, 1, products[i] + start, length);
            rows[i] = products[i];
            ones[i] = 1;
        }
        kernels->blend(rows, ones, BLOCK_SIDE, columns, WIDTH);
        for (int column = 0; column < BLOCK_COLUMNS; column++) {
            float sum = 0;
            for (int i = 0; i < BLOCK_SIDE; i++)
                sum += columns[column * BLOCK_SIDE + i];
            sums[row * BLOCK_COLUMNS + column] = sum;
        }
    }
}

typedef struct {
    grey_image detail;
    float energies[BLOCKS];
} high_pass;

static percept_status find_detail(percept_job *job, const nn_kernels *kernels, const percept_image *image,
                                  high_pass *found)
{
    grey_image blurred;
    TRY(grey_resample(job, image, WIDTH, HEIGHT, &found->detail));
    TRY(grey_create(job, WIDTH, HEIGHT, &blurred));
    float *values = found->detail.values;
    grey_blur(kernels, &found->detail, DETAIL_SCALE, &blurred);
    kernels->binary(NN_SUBTRACT, values, 1, blurred.values, 1, values, WIDTH * HEIGHT);
    correlate_blocks(kernels, values, values, 0, found->energies);
    job_release(job, blurred.values);
    return PERCEPT_OK;
}

static void vote(const nn_kernels *kernels, const high_pass *query, const high_pass *reference, int votes[BLOCKS])
{
    float best[BLOCKS] = {0}, sums[BLOCKS];
    for (int shift = -MAX_DOT_SHIFT; shift <= MAX_DOT_SHIFT; shift++) {
        correlate_blocks(kernels, query->detail.values, reference->detail.values, shift, sums);
        kernels->binary(NN_MAX, best, 1, sums, 1, best, BLOCKS);
    }
    for (int i = 0; i < BLOCKS; i++)
        votes[i] +=
            best[i] > STATIC_BLOCK_CORRELATION * sqrtf(query->energies[i] * reference->energies[i]) + BLOCK_SIDE;
}

static percept_status block_means(percept_job *job, const percept_image *image, float means[BLOCKS])
{
    grey_image grey;
    TRY(grey_resample(job, image, BLOCK_COLUMNS, BLOCK_ROWS, &grey));
    memcpy(means, grey.values, BLOCKS * sizeof *means);
    return PERCEPT_OK;
}

percept_status find_static_blocks(percept_job *job, const nn_kernels *kernels, const percept_image *image,
                                  const percept_mask *mask, const percept_image *references, int count,
                                  picture_blocks *blocks)
{
    int votes[BLOCKS] = {0};
    high_pass query, reference;
    TRY(find_detail(job, kernels, image, &query));
    for (int i = 0; i < count; i++) {
        TRY(find_detail(job, kernels, &references[i], &reference));
        vote(kernels, &query, &reference, votes);
        job_release(job, reference.detail.values);
    }
    job_release(job, query.detail.values);
    mask_reduce(mask, BLOCK_COLUMNS, BLOCK_ROWS, blocks->is_free);
    for (int i = 0; i < BLOCKS; i++) {
        blocks->is_free[i] &= !is_majority(votes[i], count);
        blocks->detail[i] = query.energies[i] / (BLOCK_SIDE * BLOCK_SIDE);
    }
    return block_means(job, image, blocks->grey);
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
    if (keyframe->rgb)
        TRY(block_means(job, keyframe, other));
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
