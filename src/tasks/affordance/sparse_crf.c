#include "tasks/affordance/sparse_crf.h"

#include "core/job.h"
#include "core/pool.h"
#include "image/regions.h"

#include <string.h>

enum { SWEEPS = 6, MIN_RAISED_CELLS = 3, STEP_REACH = 2, LABEL_CUT = 2, CLASSES = PERCEPT_AFFORDANCES + 1 };
/* Max-margin learning fixes the energy's scale by the margin, which is far too mild to be a log-probability. */
static const float SHARPNESS = 8;
/* Learning weighs a part as much as all else together. This puts back some of how rare it really is. */
static const float RARITY = 0.3F;
static const double MIN_HEIGHT = 0.003, MAX_BLADE_STEP = 0.03; /* metres */
static const float MIN_PROBABILITY = 1e-3F;

typedef struct {
    const sparse_crf *model;
    feature_map map;
    grid_field field;
    field_space spaces[PERCEPT_AFFORDANCES];
    float *beliefs; /* for each affordance, for each node */
} detection;

static void detect_parts(void *context, pool_part share)
{
    const detection *work = context;
    for (int64_t index = part_begin(share, PERCEPT_AFFORDANCES); index < part_end(share, PERCEPT_AFFORDANCES);
         index++) {
        const part_model *part = &work->model->parts[index];
        float *beliefs = work->beliefs + index * work->field.count;
        sparse_code code = {0};
        for (int node = 0; node < work->field.count; node++) {
            lasso_encode(&work->model->tables[index], work->map.values[work->field.cells[node]], &code);
            beliefs[node] = SHARPNESS * (part_unary(part, &code) - RARITY);
        }
        field_marginals(&work->field, beliefs, SHARPNESS * part->smoothness, SWEEPS, &work->spaces[share.index]);
    }
}

static bool holds_something(const table_surface *surface, percept_box box)
{
    int raised = 0;
    for (size_t row = box.v; row < (size_t)box.v + box.height; row++) {
        for (int column = box.u; column < box.u + box.width; column++) {
            vec3 point = surface->points[row * surface->how.width + column];
            raised +=
                point.z > 0 && height_above(&surface->support, point) > MAX(MIN_HEIGHT, 4 * surface->support.noise);
        }
    }
    return raised >= MIN_RAISED_CELLS;
}

/* The features know nothing of height, so the sensor's ripples on a bare table can pass for a blade's edge. */
static percept_status drop_bare_boxes(percept_job *job, const table_surface *surface, uint8_t *inside)
{
    label_runs runs;
    label_regions found;
    TRY(label_runs_find(job, &(label_picture){surface->how.width, surface->how.height, inside}, 0, &runs));
    TRY(label_regions_find(job, &runs, &found));
    for (const label_region *region = found.regions; region < found.regions + found.count; region++) {
        percept_box box = region->box;
        bool is_bare = !holds_something(surface, box);
        for (size_t row = box.v; is_bare && row < (size_t)box.v + box.height; row++)
            memset(inside + row * surface->how.width + box.u, 0, box.width);
    }
    return PERCEPT_OK;
}

/* Beside a tall step a cell sees only part of its neighbourhood, whose noise can pass for an edge. No blade that lies
 * on a table makes such a step. */
static bool is_beside_step(const table_surface *surface, int cell)
{
    int width = surface->how.width, u = cell % width, v = cell / width;
    double lowest = INFINITY, highest = -INFINITY;
    for (int row = MAX(v - STEP_REACH, 0); row <= MIN(v + STEP_REACH, surface->how.height - 1); row++) {
        for (int column = MAX(u - STEP_REACH, 0); column <= MIN(u + STEP_REACH, width - 1); column++) {
            vec3 point = surface->points[(size_t)row * width + column];
            lowest = point.z > 0 ? MIN(lowest, height_above(&surface->support, point)) : lowest;
            highest = point.z > 0 ? MAX(highest, height_above(&surface->support, point)) : highest;
        }
    }
    return highest - lowest > MAX_BLADE_STEP;
}

percept_status sparse_crf_score(percept_job *job, const sparse_crf *model, const table_surface *surface,
                                score_grid *grid)
{
    detection work = {.model = model};
    uint8_t *inside;
    TRY(features_compute(job, surface, &work.map));
    TRY(forest_find_boxes(job, &model->forest, &work.map, &inside));
    TRY(drop_bare_boxes(job, surface, inside));
    TRY(field_create(job, inside, work.map.columns, work.map.rows, &work.field));
    TRY(job_end_stage(job, "forest"));
    int parts = MIN(pool_threads(job->resources.pool), PERCEPT_AFFORDANCES);
    for (int i = 0; i < parts; i++)
        TRY(field_space_create(job, work.field.count, &work.spaces[i]));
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
    if (!(work.beliefs = job_alloc(job, work.field.count, sizeof(float[PERCEPT_AFFORDANCES]))) || !grid->values)
        return job_failure(job);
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
