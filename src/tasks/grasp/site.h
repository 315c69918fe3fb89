/* The measured points around one rectangle, in a gripper's axes: x closes, y runs sideways, and z is the height above
 * the support. The origin lies under the object. Metres. */
#ifndef TASKS_GRASP_SITE_H
#define TASKS_GRASP_SITE_H

#include "core/job.h"
#include "geometry/rigid.h"
#include "geometry/support.h"

#include <percept/grasp.h>

typedef struct {
    float x, y, z;
    uint32_t pixel; /* its index in the frame */
} site_point;

typedef struct {
    const percept_frame *frame;
    const percept_gripper *gripper;
    const support_plane *table; /* the frame's main plane, or NULL */
    double reach, breadth;      /* the points lie within these, along x and y */
    site_point *points;
    int count;

    rigid axes;             /* in the camera's frame */
    double pixel;           /* the size of one, at the object */
    double noise;           /* anything lower may be the support itself */
    double rectangle_width; /* as the network saw the grasp */
    double hole_share;      /* of the rectangle's middle */
} grasp_site;

/* One site serves each rectangle of a frame in turn. */
percept_status site_create(percept_job *job, const percept_frame *frame, const percept_gripper *gripper,
                           const support_plane *table, grasp_site *site);
bool site_survey(grasp_site *site, const percept_grasp *rectangle, percept_grasp_rejection *why);

/* How far behind a point of the site the frame measured a surface: negative if one hides it, NAN at a hole. */
double site_sight(const grasp_site *site, vec3 point);

static inline bool reject(percept_grasp_rejection *why, percept_grasp_rejection reason)
{
    *why = reason;
    return false;
}

/* Where the open fingers go. */
typedef struct {
    double sides[2]; /* of the object, along x */
    double sideways; /* the fingers' middle, along y */
    double tips;     /* their height */
    double opening;
    double hidden; /* how far out from a side the camera cannot see the tips' level */
    double merit;  /* up to 1: lower for a shallow, sloping or cramped hold */
} finger_fit;

/* fingers.c. With `sideways` 0 it finds its own place along y. Otherwise that is within a finger's width. */
bool fingers_fit(const grasp_site *site, double sideways, finger_fit *fit, percept_grasp_rejection *why);

#endif
