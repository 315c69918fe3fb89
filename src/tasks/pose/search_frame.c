#include "tasks/pose/search_frame.h"

#include "core/job.h"
#include "core/statistics.h"

#include <limits.h>
#include <string.h>

enum { MIN_CANDIDATES = 30, RANGE_SAMPLES = 400 };
static const double OBJECT_PIXELS = 240; /* across, beyond which more pixels only cost time */
static const double MIN_SIDE = 320;      /* of a reduced frame, in case the object is much farther than the rest */
static const double MAX_MASK_ON_SUPPORT = 0.4;
static const double MIN_CLEARANCE = 0.002; /* metres above a table */

static bool is_wanted(const percept_frame *input, percept_box area, int u, int v)
{
    size_t at = (size_t)v * input->depth.width + u;
    return u >= area.u && v >= area.v && u < area.u + area.width && v < area.v + area.height &&
           input->depth.metres[at] > 0 && (!input->mask.selected || input->mask.selected[at]);
}

/* The box of the wanted pixels, and their median z; 0 if they are too few. */
static double measure_candidates(const percept_frame *input, percept_box area, percept_box *box)
{
    int low[] = {INT_MAX, INT_MAX}, high[] = {0, 0}, kept = 0;
    double depths[2 * RANGE_SAMPLES];
    int64_t count = 0, step = 1;
    for (int v = area.v; v < area.v + area.height; v++) {
        for (int u = area.u; u < area.u + area.width; u++) {
            if (!is_wanted(input, area, u, v))
                continue;
            low[0] = MIN(low[0], u);
            low[1] = MIN(low[1], v);
            high[0] = MAX(high[0], u);
            high[1] = v;
            if ((count++ & (step - 1)) == 0)
                depths[kept++] = input->depth.metres[(size_t)v * input->depth.width + u];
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
static void resample(const percept_frame *input, percept_box area, search_frame *frame)
{
    bool same = input->camera.lens == PERCEPT_LENS_IDEAL && frame->camera.fx == input->camera.fx;
    for (int v = 0, at = 0; v < frame->height; v++) {
        for (int u = 0; u < frame->width; u++, at++) {
            double column = u, row = v;
            if (!same)
                percept_camera_project(&input->camera, pinhole_ray(&frame->camera, u, v), &column, &row);
            if (!(column > -0.5 && row > -0.5 && column < input->depth.width - 0.5 && row < input->depth.height - 0.5))
                continue;
            int source_u = (int)(column + 0.5), source_v = (int)(row + 0.5);
            frame->z[at] = input->depth.metres[(size_t)source_v * input->depth.width + source_u];
            frame->roles[at] = is_wanted(input, area, source_u, source_v) ? ROLE_CANDIDATE : ROLE_OTHER;
        }
    }
}

/* A camera with no distortion that sees at least to the middle of each of the frame's sides. */
static void choose_camera(const percept_frame *input, int step, search_frame *frame)
{
    const percept_camera *real = &input->camera;
    double size[] = {input->depth.width, input->depth.height}, centre[] = {real->cx, real->cy}, before[2], after[2];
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
    frame->camera = (percept_camera){real->fx / step, real->fy / step, (real->cx + floor(before[0])) / step,
                                     .cy = (real->cy + floor(before[1])) / step};
    frame->width = (int)((size[0] + before[0] + after[0] - 1) / step) + 1;
    frame->height = (int)((size[1] + before[1] + after[1] - 1) / step) + 1;
}

static bool is_on_or_under(const support_plane *table, vec3 point)
{
    return height_above(table, point) <= MAX(3 * table->noise, MIN_CLEARANCE);
}

/* A plane is no table if it is the masked thing itself, or small enough to be a face of the object. */
static bool is_table(const search_frame *frame, const support_plane *plane, double diameter)
{
    const percept_box *box = &frame->candidates;
    double count = 0, low = 0, extent = 0;
    vec3 first = {0};
    for (int v = box->v; v < box->v + box->height; v += 2) {
        for (int u = box->u; u < box->u + box->width; u += 2) {
            if (frame->roles[(size_t)v * frame->width + u] != ROLE_CANDIDATE)
                continue;
            vec3 point = search_frame_point(frame, u, v);
            count++;
            if (!is_on_or_under(plane, point))
                continue;
            first = low++ == 0 ? point : first;
            extent = MAX(extent, vec3_length(vec3_subtract(point, first)));
        }
    }
    return frame->masked ? low < MAX_MASK_ON_SUPPORT * count : extent > 1.1 * diameter;
}

/* Removes the candidates on the main table and under it. */
static void remove_table(const percept_frame *input, percept_box wanted, double diameter, search_frame *frame)
{
    int margin = frame->masked ? MAX(wanted.width, wanted.height) : 0;
    percept_box around = {wanted.u - margin, wanted.v - margin, wanted.width + 2 * margin, wanted.height + 2 * margin};
    support_plane *table = &frame->planes[1];
    if (!support_find(input, around, 1.5 * frame->range + diameter, table) || !is_table(frame, table, diameter))
        return;
    frame->has_table = true;
    frame->plane_count = 1;
    const percept_box *box = &frame->candidates;
    for (int v = box->v; v < box->v + box->height; v++) {
        for (int u = box->u; u < box->u + box->width; u++) {
            size_t at = (size_t)v * frame->width + u;
            if (frame->z[at] > 0 && is_on_or_under(table, search_frame_point(frame, u, v))) {
                frame->roles[at] = ROLE_OTHER;
                frame->plane_of[at] = 1;
            }
        }
    }
}

static percept_box candidates_box(const search_frame *frame)
{
    int low[] = {frame->width, frame->height}, high[] = {0, 0};
    for (int v = 0; v < frame->height; v++) {
        const uint8_t *row = frame->roles + (size_t)v * frame->width;
        const uint8_t *first = memchr(row, ROLE_CANDIDATE, frame->width),
                      *last = memrchr(row, ROLE_CANDIDATE, frame->width);
        if (!first || !last)
            continue;
        low[0] = MIN(low[0], (int)(first - row));
        low[1] = MIN(low[1], v);
        high[0] = MAX(high[0], (int)(last - row) + 1);
        high[1] = v + 1;
    }
    return (percept_box){low[0], low[1], MAX(high[0] - low[0], 0), MAX(high[1] - low[1], 0)};
}

percept_status search_frame_prepare(percept_job *job, const percept_frame *input, double diameter, search_frame *frame)
{
    const percept_depth *depth = &input->depth;
    percept_box area = input->roi.width > 0 ? input->roi : (percept_box){0, 0, depth->width, depth->height},
                wanted = {0};
    *frame = (search_frame){
        .masked = input->mask.selected, .range = measure_candidates(input, area, &wanted), .tolerance_factor = 1};
    if (frame->range == 0)
        return PERCEPT_OK;
    frame->extent = frame->range * hypot(wanted.width / input->camera.fx, wanted.height / input->camera.fy);
    double across = input->camera.fx * diameter / frame->range;
    choose_camera(input, (int)MAX(MIN(across / OBJECT_PIXELS, MAX(depth->width, depth->height) / MIN_SIDE), 1), frame);
    frame->z = job_zeroed(job, (size_t)frame->width * frame->height, sizeof *frame->z);
    frame->roles = job_zeroed(job, frame->width, frame->height);
    frame->plane_of = job_zeroed(job, frame->width, frame->height);
    if (!frame->z || !frame->roles || !frame->plane_of)
        return job_failure(job);
    resample(input, area, frame);
    frame->candidates = candidates_box(frame);
    remove_table(input, wanted, diameter, frame);
    frame->candidates = candidates_box(frame);
    return job_check(job);
}

percept_box search_frame_box_around(const search_frame *frame, vec3 centre, double radius)
{
    if (centre.z <= radius)
        return frame->candidates;
    const percept_box *all = &frame->candidates;
    const double middle[] = {centre.x, centre.y}, focal[] = {frame->camera.fx, frame->camera.fy};
    const double origin[] = {frame->camera.cx, frame->camera.cy}, near = centre.z - radius, far = centre.z + radius;
    int low[] = {all->u, all->v}, high[] = {all->u + all->width, all->v + all->height};
    for (int axis = 0; axis < 2; axis++) {
        double left = middle[axis] - radius, right = middle[axis] + radius;
        low[axis] = (int)CLAMP(origin[axis] + focal[axis] * MIN(left / near, left / far), low[axis], high[axis]);
        high[axis] = (int)CLAMP(origin[axis] + focal[axis] * MAX(right / near, right / far) + 1, low[axis], high[axis]);
    }
    return (percept_box){low[0], low[1], high[0] - low[0], high[1] - low[1]};
}
