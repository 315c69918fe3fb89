#ifndef GEOMETRY_MULTIVIEW_P3P_H
#define GEOMETRY_MULTIVIEW_P3P_H

#include "geometry/rigid.h"

enum { P3P_MAX_SOLUTIONS = 4 };

/* The poses of the points' frame in a camera that sees them along these unit bearings. Gives their number. */
int p3p_solve(const vec3 points[3], const vec3 bearings[3], rigid solutions[P3P_MAX_SOLUTIONS]);

#endif
