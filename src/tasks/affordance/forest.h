/* A structured random forest (Dollár and Zitnick) that finds the edges of parts, and so the boxes to look in. */
#ifndef TASKS_AFFORDANCE_FOREST_H
#define TASKS_AFFORDANCE_FOREST_H

#include "tasks/affordance/features.h"

/* It sees the gradient and curvature features of a square patch. */
enum { FOREST_CHANNELS = NORMAL, PATCH = 8, PATCH_CELLS = PATCH * PATCH, TREES = 6 };

typedef struct {
    uint64_t edges;    /* of a leaf: a bit for each cell of the patch */
    uint32_t children; /* the first of two, or 0 for a leaf */
    uint8_t cell, channel, threshold, unused;
} forest_node;

/* Nodes 0 to TREES - 1 are the roots, and children come after their parents. */
typedef struct {
    forest_node *nodes;
    uint32_t count;
} edge_forest;

/* Features as bytes, with half a patch of border, so that a patch can stand on any cell. */
typedef struct {
    int columns, rows; /* with the border */
    uint8_t (*values)[FOREST_CHANNELS];
} forest_input;

static inline uint8_t forest_value(const uint8_t (*corner)[FOREST_CHANNELS], int columns, int cell, int channel)
{
    return corner[cell / PATCH * columns + cell % PATCH][channel];
}

percept_status forest_input_create(percept_job *job, const feature_map *map, forest_input *input);

/* 1 for each cell of the map that lies in the box of some connected edges, and has features. */
percept_status forest_find_boxes(percept_job *job, const edge_forest *forest, const feature_map *map, uint8_t **inside);

/* forest_learning.c. `labels` has an image of each map's size. The forest belongs to the job. */
percept_status forest_learn(percept_job *job, const feature_map *maps, const uint8_t *const *labels, int count,
                            edge_forest *forest);

#endif
