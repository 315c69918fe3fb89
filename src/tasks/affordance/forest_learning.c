/* A patch's label is its segmentation, described by whether each of 64 pairs of its cells lie in the same part. At each
 * node the first principal component of those bits sorts the patches in two, and the split is the one that best keeps
 * the two apart. A leaf keeps the edges of its medoid patch. */
#include "tasks/affordance/forest.h"

#include "core/job.h"

#include <cblas.h>
#include <string.h>

enum {
    SAMPLES = 90000,
    PAIRS = 64,
    MAX_DEPTH = 18,
    MIN_LEAF = 12,
    TRIED_FEATURES = 32,
    PCA_SAMPLES = 200,
    POWER_STEPS = 6
};
enum { MAX_NODES = TREES * (2 * SAMPLES / MIN_LEAF + 1), LEVELS = 64, MAX_DRAWS = 60 };

typedef struct {
    const uint8_t (*corner)[FOREST_CHANNELS];
    int columns;
    uint64_t apart, edges;
    bool side;
} patch_sample;

typedef struct {
    int node, begin, end, depth;
} pending_node;

static uint8_t label_at(const feature_map *map, const uint8_t *labels, int column, int row)
{
    return labels[CLAMP(row, 0, map->rows - 1) * map->columns + CLAMP(column, 0, map->columns - 1)];
}

static patch_sample sample_at(const feature_map *map, const uint8_t *labels, const forest_input *input, int column,
                              int row, uint64_t pair_seed)
{
    patch_sample sample = {input->values + (size_t)row * input->columns + column, .columns = input->columns};
    uint8_t patch[PATCH_CELLS];
    for (int cell = 0; cell < PATCH_CELLS; cell++) {
        int u = column + cell % PATCH - PATCH / 2, v = row + cell / PATCH - PATCH / 2;
        uint8_t own = patch[cell] = label_at(map, labels, u, v);
        bool edge = own && (own != label_at(map, labels, u - 1, v) || own != label_at(map, labels, u + 1, v) ||
                            own != label_at(map, labels, u, v - 1) || own != label_at(map, labels, u, v + 1));
        sample.edges |= (uint64_t)edge << cell;
    }
    for (int pair = 0; pair < PAIRS && sample.edges; pair++) {
        uint64_t cells = random_next(&pair_seed);
        sample.apart |= (uint64_t)(patch[cells % PATCH_CELLS] != patch[cells / PATCH_CELLS % PATCH_CELLS]) << pair;
    }
    return sample;
}

/* The mean of some samples' bits, and the direction in which they vary most. */
static void find_component(const patch_sample *samples, int count, float mean[PAIRS], float axis[PAIRS])
{
    int used = MIN(count, PCA_SAMPLES);
    float bits[PCA_SAMPLES][PAIRS], along[PCA_SAMPLES];
    memset(mean, 0, PAIRS * sizeof *mean);
    for (int i = 0; i < used; i++) {
        for (int pair = 0; pair < PAIRS; pair++)
            mean[pair] += (bits[i][pair] = (float)(samples[(int64_t)i * count / used].apart >> pair & 1)) / (float)used;
    }
    for (int pair = 0; pair < PAIRS; pair++)
        axis[pair] = (float)(1 + pair % 3);
    for (int i = 0; i < used; i++)
        cblas_saxpy(PAIRS, -1, mean, 1, bits[i], 1);
    for (int step = 0; step < POWER_STEPS; step++) {
        cblas_sgemv(CblasRowMajor, CblasNoTrans, used, PAIRS, 1, bits[0], PAIRS, axis, 1, 0, along, 1);
        cblas_sgemv(CblasRowMajor, CblasTrans, used, PAIRS, 1, bits[0], PAIRS, along, 1, 0, axis, 1);
        cblas_sscal(PAIRS, 1 / sqrtf(1e-12F + cblas_sdot(PAIRS, axis, 1, axis, 1)), axis, 1);
    }
}

static float sum_of_set(uint64_t bits, const float weights[PAIRS])
{
    float sum = 0;
    for (; bits; bits &= bits - 1)
        sum += weights[__builtin_ctzll(bits)];
    return sum;
}

/* Gives each sample its side, and returns the edges of the one nearest the mean. */
static uint64_t assign_classes(patch_sample *samples, int count)
{
    float mean[PAIRS], axis[PAIRS], costs[PAIRS], middle = 0, least = INFINITY;
    uint64_t medoid = 0;
    find_component(samples, count, mean, axis);
    for (int pair = 0; pair < PAIRS; pair++) {
        middle += axis[pair] * mean[pair];
        costs[pair] = 1 - 2 * mean[pair];
    }
    for (patch_sample *sample = samples; sample < samples + count; sample++) {
        float distance = sum_of_set(sample->apart, costs);
        sample->side = sum_of_set(sample->apart, axis) > middle;
        medoid = distance < least ? sample->edges : medoid;
        least = MIN(least, distance);
    }
    return medoid;
}

/* By Gini impurity. False if no split helps. */
static bool choose_split(const patch_sample *samples, int count, uint64_t *seed, forest_node *node)
{
    double ones = 0, best = 1e-9;
    for (int i = 0; i < count; i++)
        ones += samples[i].side;
    for (int trial = 0; trial < TRIED_FEATURES; trial++) {
        int cell = (int)(random_next(seed) % PATCH_CELLS), channel = (int)(random_next(seed) % FOREST_CHANNELS),
            levels[LEVELS][2] = {{0}};
        for (int i = 0; i < count; i++)
            levels[forest_value(samples[i].corner, samples[i].columns, cell, channel) / (256 / LEVELS)]
                  [samples[i].side]++;
        double low = 0, low_ones = 0;
        for (int level = 0; level < LEVELS; level++) {
            low += levels[level][0] + levels[level][1];
            low_ones += levels[level][1];
            if (low < MIN_LEAF || count - low < MIN_LEAF)
                continue;
            double gain =
                low_ones * low_ones / low + (ones - low_ones) * (ones - low_ones) / (count - low) - ones * ones / count;
            if (gain > best)
                *node = (forest_node){
                    .cell = (uint8_t)cell, (uint8_t)channel, .threshold = (uint8_t)((level + 1) * (256 / LEVELS) - 1)};
            best = MAX(best, gain);
        }
    }
    return best > 1e-9;
}

static void grow_tree(patch_sample *samples, int root, uint64_t *seed, edge_forest *forest)
{
    pending_node stack[MAX_DEPTH + 2] = {{root, 0, SAMPLES, 0}};
    for (int count = 1; count > 0;) {
        pending_node next = stack[--count];
        forest_node *node = &forest->nodes[next.node];
        *node = (forest_node){.edges = assign_classes(samples + next.begin, next.end - next.begin)};
        if (next.depth == MAX_DEPTH || !choose_split(samples + next.begin, next.end - next.begin, seed, node))
            continue;
        int middle = next.begin;
        for (int i = next.begin; i < next.end; i++) {
            patch_sample sample = samples[i];
            if (forest_value(sample.corner, sample.columns, node->cell, node->channel) <= node->threshold) {
                samples[i] = samples[middle];
                samples[middle++] = sample;
            }
        }
        node->children = forest->count;
        stack[count++] = (pending_node){(int)forest->count++, next.begin, middle, next.depth + 1};
        stack[count++] = (pending_node){(int)forest->count++, middle, next.end, next.depth + 1};
    }
}

percept_status forest_learn(percept_job *job, const feature_map *maps, const uint8_t *const *labels, int count,
                            edge_forest *forest)
{
    forest_input *inputs = job_alloc(job, count, sizeof *inputs);
    patch_sample *samples = job_alloc(job, SAMPLES, sizeof *samples);
    *forest = (edge_forest){job_alloc(job, MAX_NODES, sizeof *forest->nodes), TREES};
    if (!inputs || !samples || !forest->nodes)
        return job_failure(job);
    for (int i = 0; i < count; i++)
        TRY(forest_input_create(job, &maps[i], &inputs[i]));
    uint64_t seed = 1;
    for (int tree = 0; tree < TREES; tree++) {
        for (int i = 0; i < SAMPLES; i++) {
            /* Half are drawn again until they show an edge. */
            for (int draw = 0; draw < MAX_DRAWS && (draw == 0 || (i % 2 && !samples[i].edges)); draw++) {
                int frame = (int)(random_next(&seed) % count);
                int column = (int)(random_next(&seed) % maps[frame].columns),
                    row = (int)(random_next(&seed) % maps[frame].rows);
                samples[i] = sample_at(&maps[frame], labels[frame], &inputs[frame], column, row, tree);
            }
        }
        grow_tree(samples, tree, &seed, forest);
        TRY(job_check(job));
    }
    return PERCEPT_OK;
}
