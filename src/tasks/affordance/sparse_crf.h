/* The published method: for each affordance, a dictionary and a CRF over its codes, within the forest's boxes. */
#ifndef TASKS_AFFORDANCE_SPARSE_CRF_H
#define TASKS_AFFORDANCE_SPARSE_CRF_H

#include "core/arena.h"
#include "model/scores.h"
#include "tasks/affordance/field.h"
#include "tasks/affordance/forest.h"
#include "tasks/affordance/lasso.h"

#include <percept/affordance.h>

#define SPARSE_CRF_FILE "sparse-crf.bin"

/* One affordance against all else. A cell's unary is weights . code + bias. */
typedef struct {
    float atoms[ATOMS][FEATURE_COUNT];
    float weights[ATOMS], bias, smoothness;
} part_model;

enum { PART_FLOATS = sizeof(part_model) / sizeof(float) };

typedef struct {
    part_model parts[PERCEPT_AFFORDANCES];
    edge_forest forest;
    lasso_tables tables[PERCEPT_AFFORDANCES]; /* made at load */
} sparse_crf;

static inline float part_unary(const part_model *part, const sparse_code *code)
{
    float sum = part->bias;
    for (int i = 0; i < code->count; i++)
        sum += part->weights[code->atoms[i]] * code->values[i];
    return sum;
}

/* sparse_file.c. A loaded model's forest is in the arena. */
percept_status sparse_crf_load(const char *path, memory_arena *arena, sparse_crf *model, percept_error *error);
percept_status sparse_crf_save(percept_job *job, const sparse_crf *model, const char *path);

/* sparse_crf.c. The background's probability is a half throughout, so that an affordance wins where it passes that. */
percept_status sparse_crf_score(percept_job *job, const sparse_crf *model, const height_map *surface, score_grid *grid);

#endif
