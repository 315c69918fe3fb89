/* What a camera sees of an object from each side: points on its surface, its contours and its creases. This is the
 * sparse viewpoint model of Stoiber et al., "SRT3D", and it spares a search from rendering most of its hypotheses. */
#ifndef TASKS_POSE_TEMPLATES_H
#define TASKS_POSE_TEMPLATES_H

#include "geometry/float_vector.h"

#include <percept/object.h>

enum { TEMPLATE_VIEWS = 300, SURFACE_POINTS = 192, CONTOUR_POINTS = 96, CREASE_POINTS = 48, CUBE_MAP_SIDE = 24 };

enum { TEMPLATE_POINTS = SURFACE_POINTS + CONTOUR_POINTS + CREASE_POINTS };
typedef enum { TEMPLATE_SURFACE, TEMPLATE_CONTOUR, TEMPLATE_CREASES, TEMPLATE_PARTS } template_part;

/* In the object's frame, part after part. The first points of a part, however many are taken, are spread evenly. The
 * normal of a contour or a crease is square to the view, and a contour's points outwards. */
typedef struct {
    int counts[TEMPLATE_PARTS];
    float crease_share; /* the creases' length over that of creases and contours */
    float point[3][TEMPLATE_POINTS], normal[3][TEMPLATE_POINTS];
    uint8_t colours[SURFACE_POINTS][3]; /* if the mesh has them */
} view_template;

typedef struct {
    view_template views[TEMPLATE_VIEWS];
    double feature_width; /* twice the area of its views over the length of their contours, in diameters */
    uint16_t nearest[6][CUBE_MAP_SIDE][CUBE_MAP_SIDE];
} template_set;

/* For an object that has its shape, surfels and colours. */
percept_status templates_build(percept_job *job, const percept_object *object, template_set *templates);

/* The view from the camera's side, for a pose in the camera's frame. */
const view_template *template_for(const template_set *templates, const rigid *pose);

INLINE int template_first(template_part part)
{
    return (part > TEMPLATE_SURFACE) * SURFACE_POINTS + (part > TEMPLATE_CONTOUR) * CONTOUR_POINTS;
}

#endif
