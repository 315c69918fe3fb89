/* A binary random field on some cells of a grid. With labels y of +1 and -1,
 *     E = - sum y_i f_i + w [number of neighbours that differ]. */
#ifndef TASKS_AFFORDANCE_FIELD_H
#define TASKS_AFFORDANCE_FIELD_H

#include <percept/job.h>
#include <stdbool.h>
#include <stdint.h>

/* The opposite of direction k is k ^ 1. */
enum { DIRECTIONS = 4 };

typedef struct {
    int count;
    int *cells;                    /* each node's place in the grid */
    int (*neighbours)[DIRECTIONS]; /* left, right, up and down; -1 for none */
} grid_field;

/* Has a node for each cell that is `chosen`. The field belongs to the job. */
percept_status field_create(percept_job *job, const uint8_t *chosen, int columns, int rows, grid_field *field);

/* Working space for fields of up to some number of nodes. */
typedef struct {
    float (*edges)[DIRECTIONS], *excess;
    int *distances, *order;
} field_workspace;

percept_status field_workspace_create(percept_job *job, int nodes, field_workspace *space);

/* The labels of least energy, by graph cut. Here each edge costs `smoothness`, which is not negative, times the mean of
 * its nodes' `weights`. */
void field_graph_cut(const grid_field *field, const float *unary, const float *weights, float smoothness,
                     const field_workspace *space, bool *positive);

/* Each node's probability of +1 under exp(-E), by belief propagation, in place of its unary. */
void field_marginals(const grid_field *field, float *unary, float smoothness, int sweeps, const field_workspace *space);

#endif
