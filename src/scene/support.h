/* Which of a scene's planes things stand on. */
#ifndef SCENE_SUPPORT_H
#define SCENE_SUPPORT_H

#include "scene/scene.h"

/* support.c. Of the whole frame, for a scene that has its planes. */
percept_status support_find(percept_job *job, const percept_scene *scene, support_plane *support);

/* local_support.c. Under a box of pixels, which may reach outside the frame. Sensors warp a table, and a thing may
 * stand on a step of its own, so this can differ from the frame's. */
support_plane support_within(const percept_scene *scene, percept_box box);

/* 1 for a point on a plane, and -1 for one a little under it, which shows that the plane is the top of something. */
static inline int support_vote(const sensor_noise *noise, const plane *surface, vec3 point)
{
    double height = height_above(surface, point), tolerance = plane_tolerance(noise, point.z);
    return (fabs(height) < tolerance) - (height < -3 * tolerance && height > -MIN_STAND_HEIGHT);
}

/* Least squares on the points near the plane, in a band that follows the spread that it finds. */
support_plane support_refit(const sensor_noise *noise, plane surface, const vec3 *points, int count);

#endif
