/* What a camera sees of an object from each side: points on its surface, its contours and its creases. This is the
 * sparse viewpoint model of Stoiber et al., "SRT3D", and it spares a search from rendering most of its hypotheses. */
#ifndef TASKS_POSE_TEMPLATES_H
#define TASKS_POSE_TEMPLATES_H

#include "geometry/rigid.h"

#include <percept/object.h>

enum { TEMPLATE_VIEWS = 300, SURFACE_POINTS = 192, CONTOUR_POINTS = 96, CREASE_POINTS = 48, CUBE_MAP_SIDE = 24 };

/* In the object's frame. The normal of a contour or a crease is square to the view, and a contour's points outwards. */
typedef struct {
    float point[3], normal[3];
    uint8_t colour[4]; /* of a point on the surface, if the mesh has colours */
} template_point;

/* The first points of each list, however many are taken, are spread evenly. */
typedef struct {
    template_point surface[SURFACE_POINTS], contour[CONTOUR_POINTS], creases[CREASE_POINTS];
    int surface_count, contour_count, crease_count;
    float crease_share; /* the creases' length over that of creases and contours */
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

static inline vec3 template_vector(const float parts[3])
{
    return (vec3){parts[0], parts[1], parts[2]};
}

#endif
