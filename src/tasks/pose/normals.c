/* Normals and noise, from local planes in a depth frame. */
#include "tasks/pose/search_frame.h"

#include "core/job.h"
#include "core/statistics.h"

enum { TAPS_EACH_WAY = 3, MIN_TAPS = 15, NOISE_GRID = 24, MIN_OBJECT_PIXELS = 14, MAX_SAMPLES = 60000 };
static const double SPACING = 1 / 50.0, PATCH_RADIUS = 0.03; /* diameters */
static const double MAX_SLOPE = 3;
static const double MAX_UNMASKED_NOISE = 0.026; /* diameters; in more than this, any lump fits */

/* False for an isolated point, or a line of them. `step` is the pixels between taps. */
static bool fit_plane(const search_frame *frame, int u, int v, int step, double max_jump, vec3 *normal,
                      double *deviation)
{
    double z = frame->z[(size_t)v * frame->width + u];
    plane_sums sums = {0};
    for (int j = -MIN(TAPS_EACH_WAY, v / step); j <= TAPS_EACH_WAY && v + j * step < frame->height; j++) {
        for (int i = -MIN(TAPS_EACH_WAY, u / step); i <= TAPS_EACH_WAY && u + i * step < frame->width; i++) {
            size_t at = (size_t)(v + j * step) * frame->width + u + i * step;
            if (frame->roles[at] == ROLE_CANDIDATE && fabs(frame->z[at] - z) <= max_jump)
                plane_sums_add(&sums, i, j, z / frame->z[at] - 1);
        }
    }
    vec3 slopes;
    if (sums.count < MIN_TAPS || !plane_sums_solve(&sums, &slopes, deviation))
        return false;
    vec3 away = {slopes.x * frame->camera.fx / step, slopes.y * frame->camera.fy / step, 0};
    away.z = 1 - vec3_dot(away, pinhole_ray(&frame->camera, u, v));
    *normal = vec3_scale(vec3_unit(away), -1);
    *deviation *= z;
    return true;
}

double search_frame_noise(const search_frame *frame, percept_box box)
{
    double levels[NOISE_GRID * NOISE_GRID], deviation;
    int count = 0;
    for (int cell = 0; cell < NOISE_GRID * NOISE_GRID && box.width > 0 && box.height > 0; cell++) {
        int u = box.u + cell % NOISE_GRID * box.width / NOISE_GRID,
            v = box.v + cell / NOISE_GRID * box.height / NOISE_GRID;
        size_t at = (size_t)v * frame->width + u;
        double z = frame->z[at];
        if (frame->roles[at] == ROLE_CANDIDATE && fit_plane(frame, u, v, 1, 0.03 * z, &(vec3){0}, &deviation))
            levels[count++] = deviation / (z * z);
    }
    return count > 0 ? median(levels, count) : 0;
}

static bool make_surfel(const search_frame *frame, int u, int v, double diameter, surfel *made)
{
    made->point = search_frame_point(frame, u, v);
    double z = made->point.z, pixel = z / frame->camera.fx, noise = frame->noise * z * z, deviation;
    if (diameter < MIN_OBJECT_PIXELS * pixel || (!frame->masked && noise > MAX_UNMASKED_NOISE * diameter))
        return false;
    int step = (int)CLAMP(MAX(PATCH_RADIUS * diameter, 4 * noise) / (TAPS_EACH_WAY * pixel) + 0.5, 1, 64);
    return fit_plane(frame, u, v, step, MAX_SLOPE * TAPS_EACH_WAY * step * pixel, &made->normal, &deviation);
}

percept_status search_frame_sample(percept_job *job, const search_frame *frame, percept_box box, double diameter,
                                   point_cloud *cloud)
{
    double spacing = SPACING * diameter;
    size_t room = MIN((size_t)box.width * box.height, MAX_SAMPLES);
    if (!(cloud->surfels = job_alloc(job, room, sizeof *cloud->surfels)))
        return job_failure(job);
    for (bool full = true; full; spacing *= 1.5) {
        key_table voxels = {&job->arena, .error = &job->error};
        cloud->count = 0;
        full = false;
        for (int v = box.v; v < box.v + box.height && !full; v++) {
            TRY(key_table_reserve(&voxels, box.width));
            for (int u = box.u; u < box.u + box.width && !full; u++) {
                uint32_t known = voxels.count;
                if (frame->roles[(size_t)v * frame->width + u] == ROLE_CANDIDATE &&
                    key_table_number(&voxels, voxel_key(search_frame_point(frame, u, v), 1 / spacing)) > known)
                    cloud->count += make_surfel(frame, u, v, diameter, &cloud->surfels[cloud->count]);
                full = cloud->count == MAX_SAMPLES;
            }
        }
        key_table_release(&voxels);
        TRY(job_check(job));
    }
    return PERCEPT_OK;
}
