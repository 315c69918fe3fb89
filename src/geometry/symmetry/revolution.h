#ifndef GEOMETRY_SYMMETRY_REVOLUTION_H
#define GEOMETRY_SYMMETRY_REVOLUTION_H

#include "geometry/symmetry/fit.h"

/* Adds an axis of revolution and, if its two ends are alike, one flip. A ball gets three axes. */
percept_status symmetry_find_revolution(const symmetry_fit *fit, percept_symmetries *found);

#endif
