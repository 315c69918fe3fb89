/* Triangulation by ear clipping, of a face that may be concave, slightly warped, or joined to its holes by slits. */
#ifndef GEOMETRY_MESH_POLYGON_H
#define GEOMETRY_MESH_POLYGON_H

#include "geometry/vector.h"

#include <stdint.h>

typedef struct polygon_corner {
    vec3 point;
    double x, y; /* in the face's plane, where the outline runs anticlockwise */
    int previous, next;
} polygon_corner;

typedef struct {
    polygon_corner *corners;
    int count, current;
    bool is_convex;
    double tolerance;     /* a length below which rounding decides */
    double doubtful_area; /* of triangles that were no ears, where the outline crosses itself */
    int64_t steps;
} polygon;

/* The caller has set each corner's `point`. */
polygon polygon_begin(polygon_corner *corners, int count);

/* Gives the corners of the next triangle. False when none is left, or once `max_steps` are spent. */
bool polygon_clip_ear(polygon *face, int64_t max_steps, int ear[3]);

#endif
