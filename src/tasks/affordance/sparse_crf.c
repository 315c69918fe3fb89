#include "tasks/affordance/sparse_crf.h"

#include "core/job.h"
#include "core/pool.h"

#include <stdlib.h>

enum { KEY_BITS = 4, LABEL_CUT = 2, CLASSES = PERCEPT_AFFORDANCES + 1 };
static const float MIN_PROBABILITY = 1e-3F;

typedef struct {
    const sparse_crf *model;
    feature_map map;
    grid_field field;
    field_workspace spaces[PERCEPT_AFFORDANCES];
    uint64_t *order; /* a key above each node's number, for which FEATURE_SURFACE needs under 16 bits */
    float *beliefs;  /* for each affordance, for each node */
} inference;

static int by_key(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Each code starts from the one before, so nodes go along a Z-order curve through their features. */
static void order_by_similarity(const inference *work)
{
    for (int node = 0; node < work->field.count; node++) {
        const float *features = work->map.values[work->field.cells[node]];
        uint64_t key = 0;
        for (int bit = KEY_BITS - 1; bit >= 0; bit--) {
            for (int k = 0; k < FEATURE_COUNT; k++)
                key = key << 1 | ((int)((features[k] + 1) * 0.499F * (1 << KEY_BITS)) >> bit & 1);
        }
        work->order[node] = key << 16 | node;
    }
    qsort(work->order, work->field.count, sizeof *work->order, by_key);
}

static void detect_parts(void *context, pool_part share)
{
    const inference *work = context;
    for (int64_t index = part_begin(share, PERCEPT_AFFORDANCES); index < part_end(share, PERCEPT_AFFORDANCES);
         index++) {
        const part_model *part = &work->model->parts[index];
        float *beliefs = work->beliefs + index * work->field.count;
        sparse_code code = {0};
        for (int place = 0; place < work->field.count; place++) {
            int node = (uint16_t)work->order[place];
            lasso_encode(&work->model->tables[index], work->map.values[work->field.cells[node]], &code);
            beliefs[node] = INVERSE_TEMPERATURE * (part_unary(part, &code) - PRIOR_OFFSET);
        }
        field_marginals(&work->field, beliefs, INVERSE_TEMPERATURE * part->smoothness, BELIEF_SWEEPS,
                        &work->spaces[share.index]);
    }
}

/* The features know nothing of height, so the sensor's ripples on a bare table can pass for a blade's edge. Only cells
 * near something that rises stay in the boxes, which also spares most of the coding. */
static percept_status drop_bare_table(percept_job *job, const height_map *surface, uint8_t *inside)
{
    int width = surface->how.width, height = surface->how.height;
    uint8_t *rising = job_zeroed(job, width, height); /* how many cells around each one */
    if (!rising)
        return job_failure(job);
    double least = MAX(MIN_RAISED_HEIGHT, 3 * support_noise(&surface->support));
    for (int cell = 0; cell < width * height; cell++) {
        if (surface->points[cell].z == 0 || height_above(&surface->support.plane, surface->points[cell]) < least)
            continue;
        for (int v = MAX(cell / width - RAISED_RADIUS, 0); v <= MIN(cell / width + RAISED_RADIUS, height - 1); v++) {
            for (int u = MAX(cell % width - RAISED_RADIUS, 0); u <= MIN(cell % width + RAISED_RADIUS, width - 1); u++)
                rising[v * width + u]++;
        }
    }
    for (int cell = 0; cell < width * height; cell++)
        inside[cell] &= rising[cell] >= MIN_RAISED_CELLS;
    return PERCEPT_OK;
}

/* Beside a tall step a cell sees only part of its neighbourhood, whose noise can pass for an edge. No blade that lies
 * on a table makes such a step. */
static bool is_beside_step(const height_map *surface, int cell)
{
    int width = surface->how.width, u = cell % width, v = cell / width;
    double lowest = INFINITY, highest = -INFINITY;
    for (int row = MAX(v - STEP_RADIUS, 0); row <= MIN(v + STEP_RADIUS, surface->how.height - 1); row++) {
        for (int column = MAX(u - STEP_RADIUS, 0); column <= MIN(u + STEP_RADIUS, width - 1); column++) {
            vec3 point = surface->points[(size_t)row * width + column];
            lowest = point.z > 0 ? MIN(lowest, height_above(&surface->support.plane, point)) : lowest;
            highest = point.z > 0 ? MAX(highest, height_above(&surface->support.plane, point)) : highest;
        }
    }
    return highest - lowest > MAX_BLADE_STEP;
}

percept_status sparse_crf_score(percept_job *job, const sparse_crf *model, const height_map *surface, score_grid *grid)
{
    inference work = {.model = model};
    uint8_t *inside;
    TRY(features_compute(job, surface, &work.map));
    TRY(forest_find_boxes(job, &model->forest, &work.map, &inside));
    TRY(drop_bare_table(job, surface, inside));
    TRY(field_create(job, inside, work.map.columns, work.map.rows, &work.field));
    TRY(job_end_stage(job, "forest"));
    int parts = MIN(pool_threads(job->resources.pool), PERCEPT_AFFORDANCES);
    for (int i = 0; i < parts; i++)
        TRY(field_workspace_create(job, work.field.count, &work.spaces[i]));
    size_t cells = (size_t)work.map.columns * work.map.rows;
    *grid = (score_grid){surface->how,
                         surface->how.scale_u,
                         surface->how.scale_v,
                         work.map.columns,
                         work.map.rows,
                         CLASSES,
                         {0, 1, 2, 3, 4, 5, 6, 7},
                         CLASSES,
                         job_alloc(job, cells, sizeof(float[CLASSES]))};
    work.order = job_alloc(job, work.field.count, sizeof *work.order);
    work.beliefs = job_alloc(job, work.field.count, sizeof(float[PERCEPT_AFFORDANCES]));
    if (!work.order || !work.beliefs || !grid->values)
        return job_failure(job);
    order_by_similarity(&work);
    pool_run(job->resources.pool, parts, detect_parts, &work);
    for (size_t i = 0; i < cells * CLASSES; i++)
        grid->values[i] = i % CLASSES ? logf(MIN_PROBABILITY) : logf(0.5F);
    for (int index = 0; index < PERCEPT_AFFORDANCES; index++) {
        for (int node = 0; node < work.field.count; node++) {
            float belief = work.beliefs[(size_t)index * work.field.count + node];
            if (belief > MIN_PROBABILITY &&
                !(index + 1 == LABEL_CUT && is_beside_step(surface, work.field.cells[node])))
                grid->values[(size_t)work.field.cells[node] * CLASSES + index + 1] = logf(belief);
        }
    }
    return job_end_stage(job, "crf");
}
