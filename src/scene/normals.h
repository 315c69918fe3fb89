/* Normals, from a plane through the pixels around one. */
#ifndef SCENE_NORMALS_H
#define SCENE_NORMALS_H

#include "scene/view.h"

enum { NORMAL_TAPS_EACH_WAY = 3 };

typedef struct {
    int step;               /* pixels between taps */
    double max_jump;        /* metres along z; taps that are farther from the middle one are another surface's */
    const uint8_t *allowed; /* by pixel, or NULL for all */
} normal_window;

/* The normal faces the camera, and `deviation` is that of the taps from the plane, along z. False for an isolated
 * point, or a line of them. */
bool view_normal(const depth_view *view, int u, int v, const normal_window *window, vec3 *normal, double *deviation);

#endif
