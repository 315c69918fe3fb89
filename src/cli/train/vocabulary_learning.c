#include "cli/train/vocabulary_learning.h"

#include "cli/cli.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { BRANCHES = VOCABULARY_BRANCHES, MAX_ITERATIONS = 15, BLOCK_ROWS = 4096 };

/* Fortran LAPACK, for which OpenBLAS ships no header. The last two are the lengths of the strings. */
void ssyev_(const char *job, const char *triangle, const int *order, float *matrix, const int *stride, float *values,
            float *work, const int *work_size, int *info, size_t job_length, size_t triangle_length);

static percept_status learn_projection(percept_job *job, const float *descriptors, size_t count, double whitening,
                                       percept_vocabulary *v)
{
    int channels = (int)v->header->channels, work_size = 8 * channels, info;
    double *sums = job_zeroed(job, channels, sizeof *sums);
    float *covariance = job_zeroed(job, (size_t)channels * channels, sizeof(float)),
          *variances = job_alloc(job, channels + work_size, sizeof(float));
    if (!sums || !covariance || !variances)
        return job_failure(job);
    for (size_t i = 0; i < count; i++) {
        for (int c = 0; c < channels; c++)
            sums[c] += descriptors[i * channels + c];
    }
    for (int c = 0; c < channels; c++)
        v->parts.mean[c] = (float)(sums[c] / (double)count);
    cblas_ssyrk(CblasColMajor, CblasUpper, CblasNoTrans, channels, (int)count, 1 / (float)count, descriptors, channels,
                0, covariance, channels);
    cblas_ssyr(CblasColMajor, CblasUpper, channels, -1, v->parts.mean, 1, covariance, channels);
    ssyev_("V", "U", &channels, covariance, &channels, variances, variances + channels, &work_size, &info, 1, 1);
    if (info != 0 || !(variances[channels - 1] > 1e-4F))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the pictures are too much alike to learn from");
    for (size_t d = 0; d < v->component_count; d++) {
        size_t component = channels - 1 - d; /* they come smallest first */
        float factor = (float)pow(MAX(variances[component], 1e-4 * variances[channels - 1]), -whitening / 2);
        for (size_t c = 0; c < (size_t)channels; c++)
            v->parts.projection[c * v->component_count + d] = covariance[component * channels + c] * factor;
    }
    return PERCEPT_OK;
}

typedef struct {
    int size;         /* of a point */
    float *points;    /* kept grouped by node, level after level */
    uint8_t *nearest; /* for each point, its child */
    float *distances; /* for each point, squared, while seeding */
    float *centres, *sums, *products;
    uint64_t seed;
} clustering;

/* k-means++. Gives the number of centres, fewer than ten when there are fewer distinct points. */
static int seed_centres(clustering *k, const float *points, size_t count)
{
    size_t chosen = random_next(&k->seed) % count;
    for (int made = 1;; made++) {
        const float *centre =
            memcpy(k->centres + (made - 1) * k->size, points + chosen * k->size, k->size * sizeof(float));
        double total = 0;
        for (size_t i = 0; i < count; i++) {
            cblas_scopy(k->size, points + i * k->size, 1, k->sums, 1);
            cblas_saxpy(k->size, -1, centre, 1, k->sums, 1);
            float distance = cblas_sdot(k->size, k->sums, 1, k->sums, 1);
            total += k->distances[i] = made == 1 ? distance : MIN(k->distances[i], distance);
        }
        if (made == BRANCHES || total == 0)
            return made;
        double draw = total * (double)(random_next(&k->seed) >> 11) * 0x1p-53;
        for (chosen = 0; chosen + 1 < count && (draw -= k->distances[chosen]) >= 0;)
            chosen++;
    }
}

/* One iteration of Lloyd's algorithm. Gives the number of points that changed cluster. */
static size_t reassign(clustering *k, const float *points, size_t count, int centres, size_t sizes[BRANCHES])
{
    float half_squares[BRANCHES];
    for (int c = 0; c < centres; c++)
        half_squares[c] = cblas_sdot(k->size, k->centres + c * k->size, 1, k->centres + c * k->size, 1) / 2;
    memset(k->sums, 0, BRANCHES * sizeof(float) * k->size);
    memset(sizes, 0, BRANCHES * sizeof *sizes);
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        if (i % BLOCK_ROWS == 0)
            cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)MIN(count - i, BLOCK_ROWS), centres, k->size, 1,
                        points + i * k->size, k->size, k->centres, k->size, 0, k->products, BRANCHES);
        const float *products = k->products + i % BLOCK_ROWS * BRANCHES;
        int best = 0;
        for (int c = 1; c < centres; c++)
            best = products[c] - half_squares[c] > products[best] - half_squares[best] ? c : best;
        moved += k->nearest[i] != best;
        k->nearest[i] = (uint8_t)best;
        sizes[best]++;
        cblas_saxpy(k->size, 1, points + i * k->size, 1, k->sums + best * k->size, 1);
    }
    for (int i = 0; i < centres * k->size; i++)
        k->centres[i] = k->sums[i] / (float)MAX(sizes[i / k->size], 1);
    return moved;
}

/* Brings each child's points together, in place. */
static void group_points(clustering *k, float *points, const size_t sizes[BRANCHES])
{
    size_t next[BRANCHES], end = 0;
    for (int c = 0; c < BRANCHES; c++) {
        next[c] = end;
        end += sizes[c];
    }
    end = 0;
    for (int c = 0; c < BRANCHES; c++) {
        for (end += sizes[c]; next[c] < end;) {
            size_t here = next[c], home = next[k->nearest[here]]++;
            cblas_sswap(k->size, points + here * k->size, 1, points + home * k->size, 1);
            k->nearest[here] = k->nearest[home];
        }
    }
}

static void split_node(clustering *k, float *points, size_t count, size_t first_child, size_t sizes[BRANCHES],
                       percept_vocabulary *v)
{
    int centres = seed_centres(k, points, count);
    memset(k->nearest, BRANCHES, count);
    for (int iteration = 0; iteration < MAX_ITERATIONS && reassign(k, points, count, centres, sizes) > count / 200;)
        iteration++;
    group_points(k, points, sizes);
    for (size_t c = 0; c < (size_t)centres; c++) {
        if (sizes[c] > 0)
            v->parts.scales[first_child + c] =
                vocabulary_quantise(k->centres + c * k->size, k->size, v->parts.centres + (first_child + c) * k->size);
    }
}

static percept_status learn_tree(percept_job *job, const float *projected, size_t count, percept_vocabulary *v)
{
    clustering k = {.size = (int)v->header->dimensions, .seed = 1};
    k.points = arena_copy(&job->arena, projected, count * k.size * sizeof(float), &job->error);
    k.nearest = job_alloc(job, count, 1);
    k.distances = job_alloc(job, count, sizeof(float));
    k.centres = job_alloc(job, (size_t)BRANCHES * (2 * k.size + BLOCK_ROWS), sizeof(float));
    size_t *sizes = job_zeroed(job, v->node_count, sizeof *sizes);
    if (!k.points || !k.nearest || !k.distances || !k.centres || !sizes)
        return job_failure(job);
    k.sums = k.centres + BRANCHES * k.size;
    k.products = k.sums + BRANCHES * k.size;
    sizes[0] = count;
    /* The nodes of each level follow each other and share out all the points, so `start` wraps level by level. */
    for (size_t node = 0, start = 0, done = 0; node < v->node_count - v->word_count; done += sizes[node++]) {
        if (sizes[node] == 0)
            continue;
        split_node(&k, k.points + start * k.size, sizes[node], node * BRANCHES + 1, sizes + node * BRANCHES + 1, v);
        start = start + sizes[node] == count ? 0 : start + sizes[node];
        cli_progress("clustering", (double)(done + sizes[node]), (double)count * v->header->levels);
    }
    job_release(job, k.points);
    return PERCEPT_OK;
}

/* idf = log(N / n), where n of the N images have the word. */
static percept_status learn_weights(percept_job *job, const descriptor_set *set, percept_vocabulary *v)
{
    size_t *last_image = job_zeroed(job, v->word_count, sizeof *last_image);
    if (!last_image)
        return job_failure(job);
    for (size_t image = 1; image <= set->images; image++) {
        for (size_t i = (image - 1) * set->per_image; i < image * set->per_image; i++) {
            uint32_t word;
            if (vocabulary_lookup(v, set->descriptors + i * v->header->dimensions, 1, &word) == 1 &&
                last_image[word] != image) {
                last_image[word] = image;
                v->parts.idf[word]++;
            }
        }
        cli_progress("weighting", (double)image, (double)set->images);
    }
    for (uint32_t word = 0; word < v->word_count; word++)
        v->parts.idf[word] = logf((float)set->images / MAX(v->parts.idf[word], 1));
    return PERCEPT_OK;
}

percept_status vocabulary_learn(percept_job *job, const descriptor_set *set, double whitening, percept_vocabulary *v)
{
    size_t count = set->images * set->per_image, channels = v->header->channels, dimensions = v->header->dimensions;
    TRY(learn_projection(job, set->descriptors, count, whitening, v));
    float *block = job_alloc(job, (size_t)BLOCK_ROWS * v->component_count, sizeof *block);
    if (!block)
        return job_failure(job);
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        size_t rows = MIN(count - first, BLOCK_ROWS);
        place_project(v, set->descriptors + first * channels, rows, block);
        for (size_t row = 0; row < rows; row++)
            place_tree_point(v, block + row * v->component_count, set->descriptors + (first + row) * dimensions);
    }
    TRY(learn_tree(job, set->descriptors, count, v));
    vocabulary_seal(v);
    TRY(learn_weights(job, set, v));
    vocabulary_seal(v);
    return PERCEPT_OK;
}
