/* The candidate pixels as surfels, at the spacing and the scale of normals that suit the object. */
#include "tasks/pose/search_frame.h"

#include "scene/normals.h"

enum { MIN_OBJECT_PIXELS = 14, MAX_SAMPLES = 60000 };
static const double SPACING = 1 / 50.0, PATCH_RADIUS = 0.03; /* diameters */
static const double MAX_SLOPE = 3;
static const double MAX_UNMASKED_NOISE = 0.026; /* diameters; in more than this, any lump fits */

static bool make_surfel(const search_frame *frame, int u, int v, double diameter, surfel *made)
{
    made->point = view_point(&frame->view, u, v);
    double z = made->point.z, pixel = z / frame->view.camera.fx, noise = noise_total(&frame->scene->noise, z),
           deviation;
    if (diameter < MIN_OBJECT_PIXELS * pixel || (!frame->masked && noise > MAX_UNMASKED_NOISE * diameter))
        return false;
    int step = (int)CLAMP(MAX(PATCH_RADIUS * diameter, 4 * noise) / (NORMAL_TAPS_EACH_WAY * pixel) + 0.5, 1, 64);
    normal_window window = {step, MAX_SLOPE * NORMAL_TAPS_EACH_WAY * step * pixel, frame->roles};
    return view_normal(&frame->view, u, v, &window, &made->normal, &deviation);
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
                if (frame->roles[(size_t)v * frame->view.width + u] == ROLE_CANDIDATE &&
                    key_table_number(&voxels, voxel_key(view_point(&frame->view, u, v), 1 / spacing)) > known)
                    cloud->count += make_surfel(frame, u, v, diameter, &cloud->surfels[cloud->count]);
                full = cloud->count == MAX_SAMPLES;
            }
        }
        key_table_release(&voxels);
        TRY(job_check(job));
    }
    return PERCEPT_OK;
}
