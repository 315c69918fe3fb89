/* Normals and noise, from local planes in a depth frame. */
#include "tasks/pose/scene.h"

#include "core/job.h"
#include "core/statistics.h"

enum { TAPS_EACH_WAY = 3, MIN_TAPS = 15, NOISE_GRID = 24, MIN_OBJECT_PIXELS = 14, MAX_SAMPLES = 60000 };
static const double SPACING = 1 / 50.0, PATCH_RADIUS = 0.03; /* diameters */
static const double MAX_SLOPE = 3;
static const double MAX_UNMASKED_NOISE = 0.026; /* diameters; in more than this, any lump fits */

/* False for an isolated point, or a line of them. `step` is the pixels between taps. */
static bool fit_plane(const pose_scene *scene, int u, int v, int step, double max_jump, vec3 *normal, double *deviation)
{
    double z = scene->z[(size_t)v * scene->width + u];
    plane_sums sums = {0};
    for (int j = -MIN(TAPS_EACH_WAY, v / step); j <= TAPS_EACH_WAY && v + j * step < scene->height; j++) {
        for (int i = -MIN(TAPS_EACH_WAY, u / step); i <= TAPS_EACH_WAY && u + i * step < scene->width; i++) {
            size_t at = (size_t)(v + j * step) * scene->width + u + i * step;
            if (scene->roles[at] == ROLE_CANDIDATE && fabs(scene->z[at] - z) <= max_jump)
                plane_sums_add(&sums, i, j, z / scene->z[at] - 1);
        }
    }
    vec3 slopes;
    if (sums.count < MIN_TAPS || !plane_sums_solve(&sums, &slopes, deviation))
        return false;
    vec3 away = {slopes.x * scene->camera.fx / step, slopes.y * scene->camera.fy / step, 0};
    away.z = 1 - vec3_dot(away, pinhole_ray(&scene->camera, u, v));
    *normal = vec3_scale(vec3_unit(away), -1);
    *deviation *= z;
    return true;
}

double scene_measure_noise(const pose_scene *scene, percept_box box)
{
    double levels[NOISE_GRID * NOISE_GRID], deviation;
    int count = 0;
    for (int cell = 0; cell < NOISE_GRID * NOISE_GRID && box.width > 0 && box.height > 0; cell++) {
        int u = box.u + cell % NOISE_GRID * box.width / NOISE_GRID,
            v = box.v + cell / NOISE_GRID * box.height / NOISE_GRID;
        size_t at = (size_t)v * scene->width + u;
        double z = scene->z[at];
        if (scene->roles[at] == ROLE_CANDIDATE && fit_plane(scene, u, v, 1, 0.03 * z, &(vec3){0}, &deviation))
            levels[count++] = deviation / (z * z);
    }
    return count > 0 ? median(levels, count) : 0;
}

static bool make_surfel(const pose_scene *scene, int u, int v, double diameter, surfel *made)
{
    made->point = scene_point(scene, u, v);
    double z = made->point.z, pixel = z / scene->camera.fx, noise = scene->noise * z * z, deviation;
    if (diameter < MIN_OBJECT_PIXELS * pixel || (!scene->masked && noise > MAX_UNMASKED_NOISE * diameter))
        return false;
    int step = (int)CLAMP(MAX(PATCH_RADIUS * diameter, 4 * noise) / (TAPS_EACH_WAY * pixel) + 0.5, 1, 64);
    return fit_plane(scene, u, v, step, MAX_SLOPE * TAPS_EACH_WAY * step * pixel, &made->normal, &deviation);
}

percept_status scene_sample(percept_job *job, const pose_scene *scene, percept_box box, double diameter,
                            point_cloud *cloud)
{
    double spacing = SPACING * diameter;
    size_t room = MIN((size_t)box.width * box.height, MAX_SAMPLES);
    if (!(cloud->surfels = job_alloc(job, room, sizeof *cloud->surfels)))
        return job_failure(job);
    for (bool full = true; full; spacing *= 1.5) {
        key_table cubes = {&job->arena, .error = &job->error};
        cloud->count = 0;
        full = false;
        for (int v = box.v; v < box.v + box.height && !full; v++) {
            TRY(key_table_reserve(&cubes, box.width));
            for (int u = box.u; u < box.u + box.width && !full; u++) {
                uint32_t known = cubes.count;
                if (scene->roles[(size_t)v * scene->width + u] == ROLE_CANDIDATE &&
                    key_table_number(&cubes, voxel_key(scene_point(scene, u, v), 1 / spacing)) > known)
                    cloud->count += make_surfel(scene, u, v, diameter, &cloud->surfels[cloud->count]);
                full = cloud->count == MAX_SAMPLES;
            }
        }
        key_table_release(&cubes);
        TRY(job_check(job));
    }
    return PERCEPT_OK;
}
