#include "tasks/pose/search_frame.h"

#include "core/statistics.h"
#include "scene/support.h"

#include <limits.h>
#include <string.h>

enum { MIN_CANDIDATES = 30, RANGE_SAMPLES = 400 };
static const double OBJECT_PIXELS = 240; /* across, beyond which more pixels only cost time */
static const double MIN_SIDE = 320;      /* of a reduced frame, in case the object is much farther than the rest */
static const double MIN_PLANE_EXTENT = 1.15, MIN_PLANE_AREA = 0.3; /* diameters, and their squares */
static const double MIN_PLANE_BAND = 0.01;                         /* diameters */
static const double MAX_CLEARANCE_SHARE = 0.25;                    /* of the masked points' mean height */
static const double MAX_MASK_ON_SUPPORT = 0.4;
static const double MIN_CLEARANCE = 0.002; /* metres above a table */

/* The box of the wanted pixels, and their median z; 0 if they are too few. */
static double measure_candidates(const percept_frame *input, const depth_view *view, percept_box *box)
{
    percept_box area = frame_region(input);
    int low[] = {INT_MAX, INT_MAX}, high[] = {0, 0}, kept = 0;
    double depths[2 * RANGE_SAMPLES];
    int64_t count = 0, step = 1;
    for (int v = area.v; v < area.v + area.height; v++) {
        for (int u = area.u; u < area.u + area.width; u++) {
            size_t at = (size_t)v * view->width + u;
            if (!(view->z[at] > 0) || (input->mask.selected && !input->mask.selected[at]))
                continue;
            low[0] = MIN(low[0], u);
            low[1] = MIN(low[1], v);
            high[0] = MAX(high[0], u);
            high[1] = v;
            if ((count++ & (step - 1)) == 0)
                depths[kept++] = view->z[at];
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

static void assign_roles(const percept_frame *input, search_frame *frame)
{
    percept_box roi = input->roi;
    for (size_t at = 0; at < (size_t)frame->view.width * frame->view.height; at++) {
        uint32_t source = frame->sources[at], width = input->depth.width;
        bool in_roi = roi.width == 0 ||
                      (source % width - roi.u < (uint32_t)roi.width && source / width - roi.v < (uint32_t)roi.height);
        frame->roles[at] = frame->view.z[at] > 0 && in_roi && (!frame->masked || input->mask.selected[source])
                               ? ROLE_CANDIDATE
                               : ROLE_OTHER;
    }
}

static bool is_on_or_under(const plane *table, double clearance, vec3 point)
{
    return height_above(table, point) <= clearance;
}

/* A plane is no table if it is the masked thing itself, or small enough to be a face of the object. */
static bool is_table(const search_frame *frame, const plane *table, double clearance, double diameter)
{
    const percept_box *box = &frame->candidates;
    double count = 0, low = 0, extent = 0;
    vec3 first = {0};
    for (int v = box->v; v < box->v + box->height; v += 2) {
        for (int u = box->u; u < box->u + box->width; u += 2) {
            if (frame->roles[(size_t)v * frame->view.width + u] != ROLE_CANDIDATE)
                continue;
            vec3 point = view_point(&frame->view, u, v);
            count++;
            if (!is_on_or_under(table, clearance, point))
                continue;
            first = low++ == 0 ? point : first;
            extent = MAX(extent, vec3_length(vec3_subtract(point, first)));
        }
    }
    return frame->masked ? low < MAX_MASK_ON_SUPPORT * count : extent > 1.1 * diameter;
}

/* All that could lie on the table goes, but a mask vouches for a thin part that hardly rises above the noise. */
static double masked_clearance(const search_frame *frame, const plane *table)
{
    const percept_box *box = &frame->candidates;
    double count = 0, heights = 0;
    for (int v = box->v; v < box->v + box->height; v += 2) {
        for (int u = box->u; u < box->u + box->width; u += 2) {
            if (frame->roles[(size_t)v * frame->view.width + u] == ROLE_CANDIDATE) {
                heights += height_above(table, view_point(&frame->view, u, v));
                count++;
            }
        }
    }
    return MIN(plane_tolerance(&frame->scene->noise, frame->range), MAX_CLEARANCE_SHARE * heights / MAX(count, 1));
}

/* Removes the candidates on the main table and under it. */
static void remove_table(const percept_frame *input, percept_box wanted, double diameter, search_frame *frame)
{
    int margin = frame->masked ? MAX(wanted.width, wanted.height) : 0;
    percept_box around = {wanted.u - margin, wanted.v - margin, wanted.width + 2 * margin, wanted.height + 2 * margin};
    support_plane support =
        frame->masked || input->roi.width > 0 ? support_within(frame->scene, around) : frame->scene->support;
    double clearance =
        MAX(frame->masked ? masked_clearance(frame, &support.plane) : 3 * support_noise(&support), MIN_CLEARANCE);
    const plane *table = &support.plane;
    if (support.kind != SUPPORT_SEEN || !is_table(frame, table, clearance, diameter))
        return;
    frame->planes[1] = *table;
    frame->has_table = true;
    frame->plane_count = 1;
    const percept_box *box = &frame->candidates;
    for (int v = box->v; v < box->v + box->height; v++) {
        for (int u = box->u; u < box->u + box->width; u++) {
            size_t at = (size_t)v * frame->view.width + u;
            if (frame->view.z[at] > 0 && is_on_or_under(table, clearance, view_point(&frame->view, u, v))) {
                frame->roles[at] = ROLE_OTHER;
                frame->plane_of[at] = 1;
            }
        }
    }
}

static percept_box candidates_box(const search_frame *frame)
{
    int low[] = {frame->view.width, frame->view.height}, high[] = {0, 0};
    for (int v = 0; v < frame->view.height; v++) {
        const uint8_t *row = frame->roles + (size_t)v * frame->view.width;
        const uint8_t *first = memchr(row, ROLE_CANDIDATE, frame->view.width),
                      *last = memrchr(row, ROLE_CANDIDATE, frame->view.width);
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
    percept_box wanted = {0};
    *frame = (search_frame){.masked = input->mask.selected, .tolerance_factor = 1};
    TRY(scene_of(job, input, SCENE_SUPPORT, &frame->scene));
    frame->range = measure_candidates(input, &frame->scene->view, &wanted);
    if (frame->range == 0)
        return PERCEPT_OK;
    frame->extent = frame->range * hypot(wanted.width / input->camera.fx, wanted.height / input->camera.fy);
    double across = input->camera.fx * diameter / frame->range;
    int step = (int)MAX(MIN(across / OBJECT_PIXELS, MAX(depth->width, depth->height) / MIN_SIDE), 1);
    TRY(view_rectify(job, &frame->scene->view, step, &frame->view, &frame->sources));
    frame->roles = job_alloc(job, frame->view.width, frame->view.height);
    frame->plane_of = job_zeroed(job, frame->view.width, frame->view.height);
    if (!frame->roles || !frame->plane_of)
        return job_failure(job);
    assign_roles(input, frame);
    frame->candidates = candidates_box(frame);
    remove_table(input, wanted, diameter, frame);
    frame->candidates = candidates_box(frame);
    return job_check(job);
}

void search_frame_remove_planes(search_frame *frame, double diameter)
{
    const percept_scene *scene = frame->scene;
    const percept_box *box = &frame->candidates;
    uint8_t numbers[MAX_PLANES + 1] = {0};
    for (int label = 1; label <= scene->planes.count && frame->plane_count < MAX_PLANES; label++) {
        const planar_patch *patch = &scene->planes.patches[label];
        if (patch->extent > MIN_PLANE_EXTENT * diameter && patch->area > MIN_PLANE_AREA * diameter * diameter)
            frame->planes[numbers[label] = (uint8_t)++frame->plane_count] = patch->plane;
    }
    for (int v = box->v; v < box->v + box->height; v++) {
        for (int u = box->u; u < box->u + box->width; u++) {
            size_t at = (size_t)v * frame->view.width + u;
            if (frame->roles[at] != ROLE_CANDIDATE)
                continue;
            uint8_t labels[4];
            planes_around(&scene->cloud, &scene->planes, (int)(frame->sources[at] % scene->view.width),
                          (int)(frame->sources[at] / scene->view.width), labels);
            for (int i = 0; i < 4 && !frame->plane_of[at]; i++) {
                int number = numbers[labels[i]];
                if (number && fabs(height_above(&frame->planes[number], view_point(&frame->view, u, v))) <
                                  MAX(plane_tolerance(&scene->noise, frame->view.z[at]), MIN_PLANE_BAND * diameter)) {
                    frame->roles[at] = ROLE_OTHER;
                    frame->plane_of[at] = (uint8_t)number;
                }
            }
        }
    }
}

percept_box search_frame_box_around(const search_frame *frame, vec3 centre, double radius)
{
    if (centre.z <= radius)
        return frame->candidates;
    const percept_box *all = &frame->candidates;
    const double middle[] = {centre.x, centre.y}, focal[] = {frame->view.camera.fx, frame->view.camera.fy};
    const double origin[] = {frame->view.camera.cx, frame->view.camera.cy}, near = centre.z - radius,
                 far = centre.z + radius;
    int low[] = {all->u, all->v}, high[] = {all->u + all->width, all->v + all->height};
    for (int axis = 0; axis < 2; axis++) {
        double left = middle[axis] - radius, right = middle[axis] + radius;
        low[axis] = (int)CLAMP(origin[axis] + focal[axis] * MIN(left / near, left / far), low[axis], high[axis]);
        high[axis] = (int)CLAMP(origin[axis] + focal[axis] * MAX(right / near, right / far) + 1, low[axis], high[axis]);
    }
    return (percept_box){low[0], low[1], high[0] - low[0], high[1] - low[1]};
}
