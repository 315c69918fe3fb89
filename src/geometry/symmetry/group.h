#ifndef GEOMETRY_SYMMETRY_GROUP_H
#define GEOMETRY_SYMMETRY_GROUP_H

#include "geometry/symmetry/fit.h"

/* Adds a finite group of rotations, but for its identity. One with too many members gives a subgroup. */
percept_status symmetry_find_group(const symmetry_fit *fit, percept_symmetries *found);

#endif
