/* The Gauss-Newton system for a small rigid motion that shortens residuals along given directions. Its unknowns are a
 * rotation about a pivot, scaled by a radius, and then a translation. */
#ifndef GEOMETRY_NORMAL_EQUATIONS_H
#define GEOMETRY_NORMAL_EQUATIONS_H

#include "geometry/eigen.h"
#include "geometry/float_vector.h"

enum { RESIDUAL_BATCH = 192 };

/* A residual with no weight does not count, but must be finite. */
typedef struct {
    float values[RESIDUAL_BATCH], weights[RESIDUAL_BATCH];
} residual_batch;

/* The sums start zeroed. */
typedef struct {
    vec3 pivot;
    double radius, weight;
    double hessian[EIGEN_MAX][EIGEN_MAX], gradient[EIGEN_MAX];
} normal_equations;

/* Each residual is measured at a point, along a unit direction. `count` is a multiple of VECTOR_FLOATS. */
void normal_equations_add(normal_equations *system, float points[3][RESIDUAL_BATCH],
                          float directions[3][RESIDUAL_BATCH], const residual_batch *residuals, int count);

/* The motion that a solution stands for. */
rigid normal_equations_motion(const normal_equations *system, const double step[EIGEN_MAX]);

/* Tukey's weight. */
INLINE float biweight(float residual, float max_distance)
{
    float share = residual * (1 / max_distance), inside = MAX(1 - share * share, 0);
    return inside * inside;
}

#endif
