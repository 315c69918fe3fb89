#include "tasks/affordance/field.h"

#include "core/job.h"

#include <math.h>

static const float NO_FLOW = 1e-6F;
/* Keeps a product of five odds within a float. */
static const float MAX_LOG_ODDS = 30, MAX_SMOOTHNESS = 12;

percept_status field_create(percept_job *job, const uint8_t *chosen, int columns, int rows, grid_field *field)
{
    int cells = columns * rows, count = 0, *nodes = job_alloc(job, cells, sizeof *nodes);
    if (!nodes)
        return job_failure(job);
    for (int cell = 0; cell < cells; cell++)
        nodes[cell] = chosen[cell] ? count++ : -1;
    *field = (grid_field){count, job_alloc(job, count, sizeof *field->cells),
                          job_alloc(job, count, sizeof *field->neighbours)};
    if (!field->cells || !field->neighbours)
        return job_failure(job);
    for (int cell = 0; cell < cells; cell++) {
        if (nodes[cell] < 0)
            continue;
        int column = cell % columns, *around = field->neighbours[nodes[cell]];
        field->cells[nodes[cell]] = cell;
        around[0] = column > 0 ? nodes[cell - 1] : -1;
        around[1] = column + 1 < columns ? nodes[cell + 1] : -1;
        around[2] = cell >= columns ? nodes[cell - columns] : -1;
        around[3] = cell + columns < cells ? nodes[cell + columns] : -1;
    }
    job_release(job, nodes);
    return PERCEPT_OK;
}

percept_status field_workspace_create(percept_job *job, int nodes, field_workspace *space)
{
    *space = (field_workspace){job_alloc(job, nodes, sizeof *space->edges), job_alloc(job, nodes, sizeof(float)),
                               job_alloc(job, nodes, sizeof(int)), job_alloc(job, nodes, sizeof(int))};
    return space->edges && space->excess && space->distances && space->order ? PERCEPT_OK : job_failure(job);
}

/* Global relabelling: lists the nodes that can still send flow to one with a deficit, nearest first. Gives their
 * number. */
static int find_distances(const grid_field *field, const field_workspace *space)
{
    int end = 0;
    for (int node = 0; node < field->count; node++) {
        space->distances[node] = space->excess[node] < -NO_FLOW ? 0 : -1;
        if (space->distances[node] == 0)
            space->order[end++] = node;
    }
    for (int begin = 0; begin < end; begin++) {
        for (int direction = 0, node = space->order[begin]; direction < DIRECTIONS; direction++) {
            int other = field->neighbours[node][direction];
            if (other >= 0 && space->distances[other] < 0 && space->edges[other][direction ^ 1] > NO_FLOW) {
                space->distances[other] = space->distances[node] + 1;
                space->order[end++] = other;
            }
        }
    }
    return end;
}

/* Push-relabel max-flow, in waves: all excess is pushed as far as it can go, and then the distances are found anew.
 * When none can move, the nodes that are cut off from every deficit are the positive ones. */
void field_graph_cut(const grid_field *field, const float *unary, const float *weights, float smoothness,
                     const field_workspace *space, bool *positive)
{
    for (int node = 0; node < field->count; node++) {
        space->excess[node] = 2 * unary[node];
        for (int direction = 0; direction < DIRECTIONS; direction++)
            space->edges[node][direction] =
                smoothness * (weights[node] + weights[MAX(field->neighbours[node][direction], 0)]) / 2;
    }
    for (bool moved = true; moved;) {
        moved = false;
        for (int place = find_distances(field, space) - 1; place >= 0; place--) {
            for (int direction = 0, node = space->order[place]; direction < DIRECTIONS && space->excess[node] > NO_FLOW;
                 direction++) {
                int other = field->neighbours[node][direction];
                float flow = MIN(space->excess[node], space->edges[node][direction]);
                if (other < 0 || space->distances[other] < 0 || space->distances[other] >= space->distances[node] ||
                    flow <= NO_FLOW)
                    continue;
                space->excess[node] -= flow;
                space->excess[other] += flow;
                space->edges[node][direction] -= flow;
                space->edges[other][direction ^ 1] += flow;
                moved = true;
            }
        }
    }
    for (int node = 0; node < field->count; node++)
        positive[node] = space->distances[node] < 0;
}

/* Beliefs and messages are odds of +1. One that is r without the receiver's own message sends (a r + 1) / (r + a). */
void field_marginals(const grid_field *field, float *unary, float smoothness, int sweeps, const field_workspace *space)
{
    float(*received)[DIRECTIONS] = space->edges, coupling = expf(MIN(smoothness, MAX_SMOOTHNESS));
    for (int node = 0; node < field->count; node++) {
        unary[node] = expf(CLAMP(2 * unary[node], -MAX_LOG_ODDS, MAX_LOG_ODDS));
        for (int direction = 0; direction < DIRECTIONS; direction++)
            received[node][direction] = 1;
    }
    for (int sweep = 0; sweep < sweeps; sweep++) {
        /* Messages follow the sweep: right and down, or left and up. */
        int direction = sweep % 2 == 0;
        for (int step = 0; step < field->count; step++) {
            int node = direction ? step : field->count - 1 - step;
            const float *in = received[node];
            const float odds[] = {unary[node] * in[direction ^ 1] * in[2] * in[3],
                                  unary[node] * in[0] * in[1] * in[2 + (direction ^ 1)]};
            for (int axis = 0; axis < 2; axis++) {
                int other = field->neighbours[node][2 * axis + direction];
                if (other >= 0)
                    received[other][2 * axis + (direction ^ 1)] = (coupling * odds[axis] + 1) / (odds[axis] + coupling);
            }
        }
    }
    for (int node = 0; node < field->count; node++) {
        const float *in = received[node];
        float odds = unary[node] * in[0] * in[1] * in[2] * in[3];
        unary[node] = odds / (1 + odds);
    }
}
