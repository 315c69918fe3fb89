#ifndef GEOMETRY_SYMMETRY_HYPOTHESES_H
#define GEOMETRY_SYMMETRY_HYPOTHESES_H

#include "geometry/symmetry/fit.h"

typedef struct {
    rigid transform;
    double residual; /* in diameters */
} symmetry_hypothesis;

/* Refined transforms that fit on some of the surfels, best first. They belong to the job. */
percept_status symmetry_hypotheses(const symmetry_fit *fit, symmetry_hypothesis **hypotheses, int *count);

/* The angle between two rotations. */
static inline double rotation_between(const rigid *a, const rigid *b)
{
    return acos(fmin(fmax((vec3_dot(a->x, b->x) + vec3_dot(a->y, b->y) + vec3_dot(a->z, b->z) - 1) / 2, -1), 1));
}

#endif
