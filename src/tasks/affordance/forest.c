#include "tasks/affordance/forest.h"

#include "core/job.h"
#include "image/regions.h"

enum { STRIDE = 2, VOTES = TREES * PATCH_CELLS / (STRIDE * STRIDE) };

/* Shapes are noisy where the frame cuts their window, and repeating a cell would draw streaks that pass for edges. */
static int mirrored(int cell, int cells)
{
    int first = SHAPE_RADIUS, last = cells - 1 - SHAPE_RADIUS;
    return CLAMP(cell < first ? 2 * first - cell : cell > last ? 2 * last - cell : cell, 0, cells - 1);
}

percept_status forest_input_create(percept_job *job, const feature_map *map, forest_input *input)
{
    *input = (forest_input){map->columns + PATCH, .rows = map->rows + PATCH};
    if (!(input->values = job_alloc(job, (size_t)input->columns * input->rows, sizeof *input->values)))
        return job_failure(job);
    for (int row = 0, at = 0; row < input->rows; row++) {
        for (int column = 0; column < input->columns; column++, at++) {
            const float *features = map->values[mirrored(row - PATCH / 2, map->rows) * map->columns +
                                                mirrored(column - PATCH / 2, map->columns)];
            for (int channel = 0; channel < FOREST_CHANNELS; channel++)
                input->values[at][channel] = (uint8_t)(127.5F + 127 * features[channel]);
        }
    }
    return PERCEPT_OK;
}

/* The trees go down side by side, so that their reads overlap. */
static void vote(const edge_forest *forest, const forest_input *input, size_t corner, uint8_t *votes)
{
    const forest_node *at[TREES];
    for (int tree = 0; tree < TREES; tree++)
        at[tree] = &forest->nodes[tree];
    for (uint32_t going = 1; going;) {
        going = 0;
        for (int tree = 0; tree < TREES; tree++) {
            const forest_node *node = at[tree];
            uint32_t child = node->children + (forest_value(input->values + corner, input->columns, node->cell,
                                                            node->channel) > node->threshold);
            at[tree] = node->children ? &forest->nodes[child] : node;
            going |= node->children;
        }
    }
    for (int tree = 0; tree < TREES; tree++) {
        for (uint64_t edges = at[tree]->edges; edges; edges &= edges - 1)
            votes[corner + __builtin_ctzll(edges) / PATCH * input->columns + __builtin_ctzll(edges) % PATCH]++;
    }
}

percept_status forest_find_boxes(percept_job *job, const edge_forest *forest, const feature_map *map, uint8_t **inside)
{
    forest_input input;
    TRY(forest_input_create(job, map, &input));
    uint8_t *votes = job_zeroed(job, input.columns, input.rows),
            *boxes = *inside = job_zeroed(job, map->columns, map->rows);
    if (!votes || !boxes)
        return job_failure(job);
    for (int row = 0; row <= map->rows; row += STRIDE) {
        for (int column = 0; column <= map->columns; column += STRIDE)
            vote(forest, &input, (size_t)row * input.columns + column, votes);
    }
    for (int i = 0; i < input.columns * input.rows; i++)
        votes[i] = votes[i] >= VOTES / EDGE_VOTE_DIVISOR;
    label_runs runs;
    label_regions edges;
    TRY(label_runs_find(job, &(label_picture){input.columns, input.rows, votes}, 0, &runs));
    TRY(label_regions_find(job, &runs, &edges));
    for (const label_region *edge = edges.regions; edge < edges.regions + edges.count; edge++) {
        percept_box box = {edge->box.u - PATCH / 2, edge->box.v - PATCH / 2, edge->box.width, edge->box.height};
        for (int row = MAX(box.v, 0); row < MIN(box.v + box.height, map->rows) && edge->area >= MIN_EDGE_CELLS; row++) {
            for (int column = MAX(box.u, 0); column < MIN(box.u + box.width, map->columns); column++)
                boxes[row * map->columns + column] = features_exist(map->values[row * map->columns + column]);
        }
    }
    job_release(job, input.values);
    job_release(job, votes);
    return PERCEPT_OK;
}
