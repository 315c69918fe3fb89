#include "tasks/pose/trial.h"

#include "core/common.h"

enum { TAPS = 6 };

static int plane_around(const trial_bench *bench, vec3 centre)
{
    const pose_scene *scene = bench->scene;
    int votes[MAX_PLANES + 1] = {0}, best = scene->masked ? scene->plane_count : 0;
    double step = bench->object->radius / TAPS;
    for (int j = -TAPS; j <= TAPS && !scene->masked; j += 2) {
        for (int i = -TAPS; i <= TAPS; i += 2) {
            ptrdiff_t at = scene_pixel(scene, (vec3){centre.x + i * step, centre.y + j * step, centre.z});
            int number = at < 0 ? 0 : scene->plane_of[at];
            if (number && fabs(height_above(&scene->planes[number], centre)) < bench->object->diameter)
                best = ++votes[number] > votes[best] ? number : best;
        }
    }
    return best;
}

/* Whether a point below a plane is inside it. The table is taken to go on behind things, and other planes are not. */
static bool is_solid_above(const pose_scene *scene, int number, vec3 point, double tolerance)
{
    vec3 surface = vec3_step(point, -height_above(&scene->planes[number], point), scene->planes[number].up);
    ptrdiff_t at = scene_pixel(scene, surface);
    if (number == 1 && scene->has_table)
        return at < 0 || scene->z[at] < surface.z + 3 * tolerance;
    return at >= 0 && scene->plane_of[at] == number;
}

footing footing_of(const trial_bench *bench, const rigid *pose)
{
    int number = plane_around(bench, pose->origin);
    if (number == 0)
        return (footing){.lowest = -INFINITY};
    const point_cloud *sparse = &bench->object->sparse;
    footing ground = {bench->scene->planes[number], .lowest = INFINITY};
    double centre = height_above(&ground.plane, pose->origin), tolerance = agreement_tolerance(bench, pose->origin.z);
    vec3 up = rigid_rotate_back(pose, ground.plane.up);
    for (const surfel *item = sparse->surfels; item < sparse->surfels + sparse->count; item++) {
        double height = centre + vec3_dot(up, item->point);
        ground.lowest = MIN(ground.lowest, height);
        if (height < -2 * tolerance && is_solid_above(bench->scene, number, rigid_apply(pose, item->point), tolerance))
            ground.sunk += 1.0 / sparse->count;
    }
    return ground;
}
