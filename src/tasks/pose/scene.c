#include "tasks/pose/scene.h"

#include "core/job.h"
#include "core/statistics.h"

#include <limits.h>
#include <string.h>

enum { MIN_CANDIDATES = 30, RANGE_SAMPLES = 400 };
static const double OBJECT_PIXELS = 240; /* across, beyond which more pixels only cost time */
static const double MIN_SIDE = 320;      /* of a reduced frame, in case the object is much farther than the rest */
static const double MAX_MASK_ON_SUPPORT = 0.4;
static const double MIN_CLEARANCE = 0.002; /* metres above a table */

static bool is_wanted(const percept_frame *frame, percept_box area, int u, int v)
{
    size_t at = (size_t)v * frame->depth.width + u;
    return u >= area.u && v >= area.v && u < area.u + area.width && v < area.v + area.height &&
           frame->depth.metres[at] > 0 && (!frame->mask.selected || frame->mask.selected[at]);
}

/* The box of the wanted pixels, and their median z; 0 if they are too few. */
static double survey(const percept_frame *frame, percept_box area, percept_box *box)
{
    int low[] = {INT_MAX, INT_MAX}, high[] = {0, 0}, kept = 0;
    double depths[2 * RANGE_SAMPLES];
    int64_t count = 0, step = 1;
    for (int v = area.v; v < area.v + area.height; v++) {
        for (int u = area.u; u < area.u + area.width; u++) {
            if (!is_wanted(frame, area, u, v))
                continue;
            low[0] = MIN(low[0], u);
            low[1] = MIN(low[1], v);
            high[0] = MAX(high[0], u);
            high[1] = v;
            if ((count++ & (step - 1)) == 0)
                depths[kept++] = frame->depth.metres[(size_t)v * frame->depth.width + u];
            if (kept < 2 * RANGE_SAMPLES)
                continue;
            for (kept = 0, step *= 2; kept < RANGE_SAMPLES; kept++)
                depths[kept] = depths[2 * kept];
        }
    }
    if (count < MIN_CANDIDATES)
        return 0;
    *box = (percept_box){low[0], low[1], high[0] - low[0] + 1, high[1] - low[1] + 1};
    return median(depths, kept);
}

/* Takes the nearest measurement, since a blend across an edge would invent a surface. */
static void resample(const percept_frame *frame, percept_box area, pose_scene *scene)
{
    bool same = frame->camera.lens == PERCEPT_LENS_IDEAL && scene->camera.fx == frame->camera.fx;
    for (int v = 0, at = 0; v < scene->height; v++) {
        for (int u = 0; u < scene->width; u++, at++) {
            double column = u, row = v;
            if (!same)
                percept_camera_project(&frame->camera, pinhole_ray(&scene->camera, u, v), &column, &row);
            if (!(column > -0.5 && row > -0.5 && column < frame->depth.width - 0.5 && row < frame->depth.height - 0.5))
                continue;
            int source_u = (int)(column + 0.5), source_v = (int)(row + 0.5);
            scene->z[at] = frame->depth.metres[(size_t)source_v * frame->depth.width + source_u];
            scene->roles[at] = is_wanted(frame, area, source_u, source_v) ? ROLE_CANDIDATE : ROLE_OTHER;
        }
    }
}

/* A camera with no distortion that sees at least to the middle of each of the frame's sides. */
static void choose_camera(const percept_frame *frame, int step, pose_scene *scene)
{
    const percept_camera *real = &frame->camera;
    double size[] = {frame->depth.width, frame->depth.height}, centre[] = {real->cx, real->cy}, before[2], after[2];
    for (int axis = 0; axis < 2; axis++) {
        vec3 low, high;
        double last = size[axis] - 1, focal = axis ? real->fy : real->fx;
        before[axis] = after[axis] = 0;
        if (real->lens != PERCEPT_LENS_IDEAL &&
            percept_camera_ray(real, axis ? real->cx : 0, axis ? 0 : real->cy, &low) &&
            percept_camera_ray(real, axis ? real->cx : last, axis ? last : real->cy, &high)) {
            before[axis] = CLAMP(-focal * (axis ? low.y : low.x) - centre[axis], 0, size[axis] / 2);
            after[axis] = CLAMP(focal * (axis ? high.y : high.x) + centre[axis] - last, 0, size[axis] / 2);
        }
    }
    scene->camera = (percept_camera){real->fx / step, real->fy / step, (real->cx + floor(before[0])) / step,
                                     .cy = (real->cy + floor(before[1])) / step};
    scene->width = (int)((size[0] + before[0] + after[0] - 1) / step) + 1;
    scene->height = (int)((size[1] + before[1] + after[1] - 1) / step) + 1;
}

static bool is_low(const support_plane *table, vec3 point)
{
    return height_above(table, point) <= MAX(3 * table->noise, MIN_CLEARANCE);
}

/* A plane is no table if it is the masked thing itself, or small enough to be a face of the object. */
static bool is_table(const pose_scene *scene, const support_plane *plane, double diameter)
{
    const percept_box *box = &scene->candidates;
    double count = 0, low = 0, extent = 0;
    vec3 first = {0};
    for (int v = box->v; v < box->v + box->height; v += 2) {
        for (int u = box->u; u < box->u + box->width; u += 2) {
            if (scene->roles[(size_t)v * scene->width + u] != ROLE_CANDIDATE)
                continue;
            vec3 point = scene_point(scene, u, v);
            count++;
            if (!is_low(plane, point))
                continue;
            first = low++ == 0 ? point : first;
            extent = MAX(extent, vec3_length(vec3_subtract(point, first)));
        }
    }
    return scene->masked ? low < MAX_MASK_ON_SUPPORT * count : extent > 1.1 * diameter;
}

/* Dismisses the candidates on the main table and under it. */
static void remove_table(const percept_frame *frame, percept_box wanted, double diameter, pose_scene *scene)
{
    int margin = scene->masked ? MAX(wanted.width, wanted.height) : 0;
    percept_box around = {wanted.u - margin, wanted.v - margin, wanted.width + 2 * margin, wanted.height + 2 * margin};
    support_plane *table = &scene->planes[1];
    if (!support_find(frame, around, 1.5 * scene->range + diameter, table) || !is_table(scene, table, diameter))
        return;
    scene->has_table = true;
    scene->plane_count = 1;
    const percept_box *box = &scene->candidates;
    for (int v = box->v; v < box->v + box->height; v++) {
        for (int u = box->u; u < box->u + box->width; u++) {
            size_t at = (size_t)v * scene->width + u;
            if (scene->z[at] > 0 && is_low(table, scene_point(scene, u, v))) {
                scene->roles[at] = ROLE_OTHER;
                scene->plane_of[at] = 1;
            }
        }
    }
}

static percept_box candidates_box(const pose_scene *scene)
{
    int low[] = {scene->width, scene->height}, high[] = {0, 0};
    for (int v = 0; v < scene->height; v++) {
        const uint8_t *row = scene->roles + (size_t)v * scene->width;
        const uint8_t *first = memchr(row, ROLE_CANDIDATE, scene->width),
                      *last = memrchr(row, ROLE_CANDIDATE, scene->width);
        if (!first || !last)
            continue;
        low[0] = MIN(low[0], (int)(first - row));
        low[1] = MIN(low[1], v);
        high[0] = MAX(high[0], (int)(last - row) + 1);
        high[1] = v + 1;
    }
    return (percept_box){low[0], low[1], MAX(high[0] - low[0], 0), MAX(high[1] - low[1], 0)};
}

percept_status scene_prepare(percept_job *job, const percept_frame *frame, double diameter, pose_scene *scene)
{
    const percept_depth *depth = &frame->depth;
    percept_box area = frame->roi.width > 0 ? frame->roi : (percept_box){0, 0, depth->width, depth->height},
                wanted = {0};
    *scene = (pose_scene){.masked = frame->mask.selected, .range = survey(frame, area, &wanted), .leniency = 1};
    if (scene->range == 0)
        return PERCEPT_OK;
    scene->extent = scene->range * hypot(wanted.width / frame->camera.fx, wanted.height / frame->camera.fy);
    double across = frame->camera.fx * diameter / scene->range;
    choose_camera(frame, (int)MAX(MIN(across / OBJECT_PIXELS, MAX(depth->width, depth->height) / MIN_SIDE), 1), scene);
    scene->z = job_zeroed(job, (size_t)scene->width * scene->height, sizeof *scene->z);
    scene->roles = job_zeroed(job, scene->width, scene->height);
    scene->plane_of = job_zeroed(job, scene->width, scene->height);
    if (!scene->z || !scene->roles || !scene->plane_of)
        return job_failure(job);
    resample(frame, area, scene);
    scene->candidates = candidates_box(scene);
    remove_table(frame, wanted, diameter, scene);
    scene->candidates = candidates_box(scene);
    return job_check(job);
}

percept_box scene_box_around(const pose_scene *scene, vec3 centre, double radius)
{
    if (centre.z <= radius)
        return scene->candidates;
    const percept_box *all = &scene->candidates;
    const double middle[] = {centre.x, centre.y}, focal[] = {scene->camera.fx, scene->camera.fy};
    const double origin[] = {scene->camera.cx, scene->camera.cy}, near = centre.z - radius, far = centre.z + radius;
    int low[] = {all->u, all->v}, high[] = {all->u + all->width, all->v + all->height};
    for (int axis = 0; axis < 2; axis++) {
        double left = middle[axis] - radius, right = middle[axis] + radius;
        low[axis] = (int)CLAMP(origin[axis] + focal[axis] * MIN(left / near, left / far), low[axis], high[axis]);
        high[axis] = (int)CLAMP(origin[axis] + focal[axis] * MAX(right / near, right / far) + 1, low[axis], high[axis]);
    }
    return (percept_box){low[0], low[1], high[0] - low[0], high[1] - low[1]};
}
