/* The twelve geometric features of each cell of a surface. */
#ifndef TASKS_AFFORDANCE_FEATURES_H
#define TASKS_AFFORDANCE_FEATURES_H

#include "scene/height_map.h"
#include "tasks/affordance/tuning.h"

/* Four bins of the gradient's direction come first, and the three parts of the normal, in the table's frame, last. */
enum {
    GRADIENT_MAGNITUDE = 4,
    GAUSSIAN_CURVATURE,
    MEAN_CURVATURE,
    SHAPE_INDEX,
    CURVEDNESS,
    NORMAL,
    FEATURE_COUNT = NORMAL + 3
};

/* A quarter of the size, for the camera and the range of the published data. */
#define FEATURE_SURFACE ((height_map_request){0.005, 160 * 120, .keeps_edges = true})

typedef struct {
    vec3 normal;           /* towards the camera */
    double mean, gaussian; /* per metre and per square metre; the mean is positive in a hollow */
} local_shape;

enum { SHAPE_RADIUS = 2 }; /* cells */

/* From a quadric through the cell's neighbours, short of any hole or depth discontinuity. False if too few are left. */
bool shape_at(const height_map *surface, int column, int row, local_shape *shape);

typedef struct {
    int columns, rows;
    float (*values)[FEATURE_COUNT]; /* of unit length, or all 0 where there is no shape */
} feature_map;

static inline bool features_exist(const float features[FEATURE_COUNT])
{
    return features[NORMAL + 2] != 0;
}

percept_status features_compute(percept_job *job, const height_map *surface, feature_map *map);

#endif
