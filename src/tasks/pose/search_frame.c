#include "tasks/pose/search_frame.h"

#include "core/statistics.h"
#include "scene/container.h"
#include "scene/support.h"

#include <limits.h>
#include <string.h>

enum { MIN_MEASURED = 12, RANGE_SAMPLES = 400 };

/* The box of the wanted pixels, and their median z; 0 if they are too few. */
static double measure_wanted(const percept_frame *input, const depth_view *view, percept_box *box)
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
    if (count < MIN_MEASURED)
        return 0;
    *box = (percept_box){low[0], low[1], high[0] - low[0] + 1, high[1] - low[1] + 1};
    return median(depths, kept);
}

static int choose_step(const percept_frame *input, double wanted, double across)
{
    double longer = MAX(input->depth.width, input->depth.height);
    double for_area = ceil(sqrt((double)input->depth.width * input->depth.height / MAX_SEARCH_PIXELS));
    double step = MAX(across / wanted + 0.3, MIN(for_area, across / MIN_OBJECT_PIXELS));
    return (int)MAX(MIN(step, input->mask.selected ? longer : longer / MIN_SEARCH_SIDE), 1);
}

static void flag_pixels(const percept_frame *input, const container *bin, search_frame *frame)
{
    percept_box roi = input->roi;
    for (size_t at = 0; at < (size_t)frame->view.width * frame->view.height; at++) {
        uint32_t source = frame->sources[at], width = input->depth.width;
        bool in_roi = roi.width == 0 ||
                      (source % width - roi.u < (uint32_t)roi.width && source / width - roi.v < (uint32_t)roi.height);
        in_roi = in_roi && (!bin || container_shows_inside(bin, &frame->scene->view, (int)(source % width),
                                                           (int)(source / width)));
        frame->flags[at] = in_roi ? PIXEL_IN_REGION | (frame->view.z[at] > 0 ? PIXEL_CANDIDATE : 0) |
                                        (frame->masked && input->mask.selected[source] ? PIXEL_IN_MASK : 0)
                                  : 0;
    }
}

static percept_box flagged_box(const search_frame *frame, uint8_t flag, int *area)
{
    int low[] = {frame->view.width, frame->view.height}, high[] = {0, 0};
    *area = 0;
    for (int v = 0, at = 0; v < frame->view.height; v++) {
        for (int u = 0; u < frame->view.width; u++, at++) {
            if (!(frame->flags[at] & flag))
                continue;
            ++*area;
            low[0] = MIN(low[0], u);
            low[1] = MIN(low[1], v);
            high[0] = MAX(high[0], u + 1);
            high[1] = v + 1;
        }
    }
    return (percept_box){low[0], low[1], MAX(high[0] - low[0], 0), MAX(high[1] - low[1], 0)};
}

/* Keeps this box and a margin, in place. */
static void crop(search_frame *frame, percept_box box, int margin)
{
    depth_view *view = &frame->view;
    int left = CLAMP(box.u - margin, 0, view->width - 1), top = CLAMP(box.v - margin, 0, view->height - 1);
    int width = CLAMP(box.u + box.width + margin - left, 1, view->width - left);
    int height = CLAMP(box.v + box.height + margin - top, 1, view->height - top);
    for (size_t v = 0; v < (size_t)height; v++) {
        size_t from = (v + top) * view->width + left, to = v * width;
        memmove(view->z + to, view->z + from, width * sizeof *view->z);
        memmove(frame->sources + to, frame->sources + from, width * sizeof *frame->sources);
        memmove(frame->flags + to, frame->flags + from, width);
    }
    view->camera.cx -= left;
    view->camera.cy -= top;
    view->width = width;
    view->height = height;
    frame->mask_box.u -= left;
    frame->mask_box.v -= top;
}

static void crop_to_wanted(search_frame *frame, const vec3 *near)
{
    const depth_view *view = &frame->view;
    int area;
    percept_box box = frame->mask_box = flagged_box(frame, frame->masked ? PIXEL_IN_MASK : PIXEL_IN_REGION, &area);
    frame->mask_area = area;
    ptrdiff_t at = near ? view_pixel(view, *near) : -1;
    if (at >= 0)
        box = (percept_box){(int)(at % view->width), (int)(at / view->width), 1, 1};
    double across = view->camera.fx * frame->diameter / frame->range;
    crop(frame, box, (int)MIN(CROP_MARGIN * across + 8, view->width + view->height));
}

static percept_status label_instances(percept_job *job, const frame_instances *instances, search_frame *frame)
{
    size_t pixels = (size_t)frame->view.width * frame->view.height;
    frame->instance_of = job_alloc(job, pixels, sizeof *frame->instance_of);
    frame->instance_areas = job_zeroed(job, instances->count + 1, sizeof *frame->instance_areas);
    if (!frame->instance_of || !frame->instance_areas)
        return job_failure(job);
    frame->instance_count = instances->count;
    for (size_t at = 0; at < pixels; at++)
        frame->instance_areas[frame->instance_of[at] = instances->numbers[frame->sources[at]]] += frame->view.z[at] > 0;
    return PERCEPT_OK;
}

/* Whether the points on a plane spread too far for it to be a face of the object. */
static bool is_wider_than_object(const percept_scene *scene, const plane *surface, double clearance, double diameter)
{
    vec3 first = {0};
    for (const vec3 *point = scene->cloud.points;
         point < scene->cloud.points + (ptrdiff_t)scene->cloud.columns * scene->cloud.rows; point++) {
        if (!(point->z > 0) || fabs(height_above(surface, *point)) > clearance)
            continue;
        first = first.z > 0 ? first : *point;
        if (vec3_length(vec3_subtract(*point, first)) > MIN_PLANE_EXTENT * diameter)
            return true;
    }
    return false;
}

/* A segmenter vouches for a thin part that hardly rises above the noise, so its pixels stay candidates. */
static void put_on_plane(search_frame *frame, size_t at, int number)
{
    frame->plane_of[at] = (uint8_t)number;
    if (!frame->instance_of || !frame->instance_of[at])
        frame->flags[at] &= ~PIXEL_CANDIDATE;
}

/* Takes the pixels on the support and under it. */
static void remove_table(const percept_frame *input, percept_box wanted, search_frame *frame)
{
    int margin = frame->masked ? (int)MIN(input->camera.fx * frame->diameter / frame->range, 1e4) : 0;
    percept_box around = {wanted.u - margin, wanted.v - margin, wanted.width + 2 * margin, wanted.height + 2 * margin};
    support_plane support =
        frame->masked || input->roi.width > 0 ? support_within(frame->scene, around) : frame->scene->support;
    double clearance = MAX(SUPPORT_DEVIATIONS * support_noise(&support), MIN_CLEARANCE);
    if (support.kind != SUPPORT_SEEN || !is_wider_than_object(frame->scene, &support.plane, clearance, frame->diameter))
        return;
    frame->planes[1] = support.plane;
    frame->has_table = true;
    frame->plane_count = 1;
    for (int v = 0, at = 0; v < frame->view.height; v++) {
        for (int u = 0; u < frame->view.width; u++, at++) {
            if (frame->view.z[at] > 0 && height_above(&support.plane, view_point(&frame->view, u, v)) <= clearance)
                put_on_plane(frame, at, 1);
        }
    }
}

/* Takes the planar patches that are wider than the object. A real desk has many: boards, books, walls and the floor. */
static void remove_planes(search_frame *frame)
{
    const percept_scene *scene = frame->scene;
    double diameter = frame->diameter;
    uint8_t numbers[MAX_PLANES + 1] = {0};
    for (int label = 1; label <= scene->planes.count && frame->plane_count < MAX_PLANES; label++) {
        const planar_patch *patch = &scene->planes.patches[label];
        if (patch->extent > MIN_PLANE_EXTENT * diameter && patch->area > MIN_PLANE_AREA * diameter * diameter)
            frame->planes[numbers[label] = (uint8_t)++frame->plane_count] = patch->plane;
    }
    for (int v = 0, at = 0; v < frame->view.height; v++) {
        for (int u = 0; u < frame->view.width; u++, at++) {
            if (!(frame->view.z[at] > 0) || frame->plane_of[at])
                continue;
            uint8_t labels[4];
            planes_around(&scene->cloud, &scene->planes, (int)(frame->sources[at] % scene->view.width),
                          (int)(frame->sources[at] / scene->view.width), labels);
            for (int i = 0; i < 4 && !frame->plane_of[at]; i++) {
                int number = numbers[labels[i]];
                if (number && fabs(height_above(&frame->planes[number], view_point(&frame->view, u, v))) <
                                  MAX(plane_tolerance(&scene->noise, frame->view.z[at]), MIN_PLANE_BAND * diameter))
                    put_on_plane(frame, at, number);
            }
        }
    }
}

/* So does a mask, but only if the planes would take most of it. Otherwise it is loose, and they are its background. */
static void restore_mask(search_frame *frame)
{
    size_t pixels = (size_t)frame->view.width * frame->view.height;
    int kept = 0;
    for (size_t at = 0; at < pixels; at++)
        kept += (frame->flags[at] & PIXEL_IN_MASK) && (frame->flags[at] & PIXEL_CANDIDATE);
    for (size_t at = 0; at < pixels && kept < MIN_MASK_OFF_PLANES * frame->mask_area; at++) {
        if ((frame->flags[at] & PIXEL_IN_MASK) && frame->view.z[at] > 0)
            frame->flags[at] |= PIXEL_CANDIDATE;
    }
}

percept_status search_frame_prepare(percept_job *job, const percept_frame *input, const frame_instances *instances,
                                    const percept_object *object, const vec3 *near, search_frame *frame)
{
    double diameter = object->diameter;
    percept_box wanted = {0};
    *frame = (search_frame){.masked = input->mask.selected, .diameter = diameter, .is_thin = object_is_thin(object)};
    TRY(scene_of(job, input, SCENE_SUPPORT, &frame->scene));
    frame->range = measure_wanted(input, &frame->scene->view, &wanted);
    if (frame->range == 0)
        return PERCEPT_OK;
    frame->range = near ? MAX(near->z, diameter / 2) : frame->range;
    frame->step = choose_step(input, wanted_pixels(frame), input->camera.fx * diameter / frame->range);
    TRY(view_rectify(job, &frame->scene->view, frame->step, &frame->view, &frame->sources));
    if (!(frame->flags = job_alloc(job, frame->view.width, frame->view.height)))
        return job_failure(job);
    const container *bin = NULL;
    if (input->bin)
        TRY(scene_container(job, input, &bin));
    if (bin && !bin->is_found) {
        frame->range = 0;
        return PERCEPT_OK;
    }
    flag_pixels(input, bin, frame);
    crop_to_wanted(frame, near);
    if (!(frame->plane_of = job_zeroed(job, frame->view.width, frame->view.height)))
        return job_failure(job);
    if (instances)
        TRY(label_instances(job, instances, frame));
    remove_table(input, wanted, frame);
    remove_planes(frame);
    if (frame->masked)
        restore_mask(frame);
    return search_frame_differentiate(job, &input->image, frame);
}
