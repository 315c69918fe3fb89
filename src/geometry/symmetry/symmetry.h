/* Finds the rotations that map a mesh onto itself: finite groups, axes of revolution with their flips, and balls. */
#ifndef GEOMETRY_SYMMETRY_SYMMETRY_H
#define GEOMETRY_SYMMETRY_SYMMETRY_H

#include "geometry/kd_tree.h"

#include <percept/object.h>

/* The mesh is welded, and its bounding box is centred on the origin. `surfels` are its visible surface, about a
 * hundredth of the diameter apart. Mirror images are no symmetries, and colour plays no part. */
percept_status symmetries_find(percept_job *job, const percept_mesh *mesh, const kd_tree *surfels, double diameter,
                               percept_symmetries *found);

#endif
