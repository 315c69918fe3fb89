#include "scene/normals.h"

#include "geometry/plane_sums.h"

enum { MIN_TAPS = 15 };

bool view_normal(const depth_view *view, int u, int v, const normal_window *window, vec3 *normal, double *deviation)
{
    const int step = window->step, reach = NORMAL_TAPS_EACH_WAY;
    vec3 point = view_point(view, u, v), slopes;
    plane_sums sums = {0};
    for (int j = -MIN(reach, v / step); j <= reach && v + j * step < view->height; j++) {
        for (int i = -MIN(reach, u / step); i <= reach && u + i * step < view->width; i++) {
            size_t at = (size_t)(v + j * step) * view->width + u + i * step;
            if (view->z[at] > 0 && (!window->allowed || window->allowed[at]) &&
                fabs(view->z[at] - point.z) <= window->max_jump)
                plane_sums_add(&sums, i, j, point.z / view->z[at] - 1);
        }
    }
    if (!(point.z > 0) || sums.count < MIN_TAPS || !plane_sums_solve(&sums, &slopes, deviation))
        return false;
    vec3 away = {slopes.x * view->camera.fx / step, slopes.y * view->camera.fy / step, 0};
    away.z = 1 - vec3_dot(away, point) / point.z;
    *normal = vec3_scale(vec3_unit(away), -1);
    *deviation *= point.z;
    return true;
}
