/* A tool's size and the lie of its parts, and what they say of its blade. */
#include "core/statistics.h"
#include "scene/support.h"
#include "tasks/affordance/tools.h"
#include "tasks/affordance/tuning.h"

#include <string.h>

typedef struct {
    double weight, u, v, uu, uv, vv;
} moments;

static void moments_add(moments *sums, double weight, double u, double v)
{
    *sums = (moments){sums->weight + weight,     sums->u + weight * u,      sums->v + weight * v,
                      sums->uu + weight * u * u, sums->uv + weight * u * v, sums->vv + weight * v * v};
}

/* The means, and the covariance about them. */
static moments moments_centred(moments sums)
{
    double share = 1 / MAX(sums.weight, 1e-9), u = sums.u * share, v = sums.v * share;
    return (moments){sums.weight, u, v, sums.uu * share - u * u, sums.uv * share - u * v, sums.vv * share - v * v};
}

static double variance_along(const moments *centred, double angle)
{
    double c = cos(angle), s = sin(angle);
    return MAX(c * c * centred->uu + 2 * c * s * centred->uv + s * s * centred->vv, 1e-9);
}

static void measure_lie(moments body, moments handle, moments blade, const resampling *grid, tool *one)
{
    double cell_metres = one->pixel_metres / grid->scale_u;
    body = moments_centred(body);
    handle = moments_centred(handle);
    blade = moments_centred(blade);
    double angle = atan2(2 * body.uv, body.uu - body.vv) / 2;
    one->area = body.weight * cell_metres * cell_metres;
    one->length = cell_metres * sqrt(12 * variance_along(&body, angle));
    one->width = cell_metres * sqrt(12 * variance_along(&body, angle + M_PI / 2));
    for (int i = 0; i < 2; i++) {
        double step = (i ? 1 : -1) * sqrt(variance_along(&body, angle));
        double u = (one->cells.u + body.u + step * cos(angle) + 0.5) / grid->scale_u - 0.5;
        double v = (one->cells.v + body.v + step * sin(angle) + 0.5) / grid->scale_v - 0.5;
        one->ends[i][0] = grid->source.u + CLAMP(u, 0, grid->source.width - 1);
        one->ends[i][1] = grid->source.v + CLAMP(v, 0, grid->source.height - 1);
    }
    one->separation = fabs((handle.u - blade.u) * cos(angle) + (handle.v - blade.v) * sin(angle)) /
                      sqrt((variance_along(&handle, angle) + variance_along(&blade, angle)) / 2);
}

static void add_part_cell(tool *one, const float probabilities[LABEL_COUNT], vec3 point, double cell_area)
{
    float best = 0;
    for (int label = 1; label < LABEL_COUNT; label++) {
        one->areas[label] += probabilities[label] * cell_area;
        best = MAX(best, probabilities[label]);
    }
    one->confidence += best;
    one->hole_share += point.z == 0;
    one->mean_height += point.z > 0 ? height_above(&one->support.plane, point) : 0;
}

percept_status tool_measure(percept_job *job, const percept_scene *scene, tool_map *map, int number)
{
    tool *one = &map->tools[number - 1];
    percept_box box = one->cells, whole = {0, 0, scene->view.width, scene->view.height};
    double *heights = job_alloc(job, (size_t)box.width * box.height + 1, sizeof *heights);
    if (!heights)
        return job_failure(job);
    percept_box around = tool_pixels(map, one, SUPPORT_MARGIN, whole);
    bool has_grown = memcmp(&around, &one->surroundings, sizeof around) != 0;
    support_plane support = has_grown ? support_within(scene, around) : one->support;
    *one = (tool){one->source, box, one->pixel_metres, one->seed_area, support, .surroundings = around};
    percept_box pixels = tool_pixels(map, one, one->pixel_metres, whole);
    one->touches_border = pixels.u == 0 || pixels.v == 0 || pixels.u + pixels.width == whole.width ||
                          pixels.v + pixels.height == whole.height;
    double cell_metres = one->pixel_metres / map->surface.how.scale_u, labelled = 0;
    moments body = {0}, handle = {0}, blade = {0};
    int measured = 0;
    for (int v = 0; v < box.height; v++) {
        for (int u = 0; u < box.width; u++) {
            size_t cell = (size_t)(box.v + v) * map->surface.how.width + box.u + u;
            const float *probabilities = map->probabilities[cell];
            bool is_part = map->owners[cell] == number && probabilities[LABEL_BACKGROUND] < 0.5F;
            if (!is_part && !(map->owners[cell] == number && map->is_body[cell]))
                continue;
            moments_add(&body, 1, u, v);
            if (map->surface.points[cell].z > 0)
                heights[measured++] = height_above(&one->support.plane, map->surface.points[cell]);
            if (!is_part)
                continue;
            labelled++;
            add_part_cell(one, probabilities, map->surface.points[cell], cell_metres * cell_metres);
            /* Squared, since the network leaves even a clear blade a fifth of the vote for a handle. */
            moments_add(&handle, pow(probabilities[LABEL_GRASP], 2), u, v);
            moments_add(&blade, pow(probabilities[LABEL_CUT], 2), u, v);
        }
    }
    one->height = measured > 0 ? quantile(heights, measured, 0.9) : 0;
    one->mean_height /= MAX(labelled - one->hole_share, 1);
    one->hole_share /= MAX(labelled, 1);
    one->confidence /= MAX(labelled, 1);
    measure_lie(body, handle, blade, &map->surface.how, one);
    job_release(job, heights);
    return PERCEPT_OK;
}

bool tool_support_point(const tool *one, const depth_view *view, double u, double v, vec3 *point)
{
    const double min_facing = 0.2;
    vec3 ray = view_ray(view, u, v);
    double facing = -vec3_dot(ray, one->support.plane.normal);
    *point = vec3_scale(ray, one->support.plane.offset / MAX(facing, min_facing));
    return facing > min_facing * vec3_length(ray) && point->z > 0;
}

/* Of all that is no handle. */
static double head_area(const tool *one)
{
    double area = 0;
    for (int label = LABEL_CUT; label < LABEL_COUNT; label++)
        area += one->areas[label];
    return area;
}

static bool is_sizeable(const tool *one, double area)
{
    return area > MAX(MIN_PART_AREA, MIN_PART_SHARE * one->area);
}

bool tool_has_handle_and_head(const tool *one)
{
    return is_sizeable(one, one->areas[LABEL_GRASP]) && is_sizeable(one, head_area(one));
}

bool tool_has_thin_parts(const tool *one)
{
    double broad = one->areas[LABEL_CONTAIN] + one->areas[LABEL_WRAP_GRASP];
    return one->areas[LABEL_GRASP] + head_area(one) - broad > MIN_PART_AREA || one->area < MAX_HANDLE_AREA;
}

bool tool_is_flat(const tool *one)
{
    return one->height < MAX_FLAT_HEIGHT + 3 * support_noise(&one->support);
}

bool tool_shows_in_depth(const tool *one)
{
    return one->mean_height > MIN_MEAN_HEIGHT || one->hole_share > MIN_HOLE_SHARE;
}

bool tool_is_long(const tool *one)
{
    return one->length > MAX(MIN_TOOL_LENGTH, MIN_TOOL_ELONGATION * one->width) && one->length < MAX_TOOL_LENGTH &&
           one->width < MAX_TOOL_WIDTH;
}

static bool holds_a_knife(const tool *one)
{
    double handle = one->areas[LABEL_GRASP], blade = one->areas[LABEL_CUT];
    return one->confidence > MIN_CONFIDENCE && one->separation > MIN_SEPARATION &&
           MIN(handle, blade) > MAX(MIN_PROPOSAL_AREA, MIN_END_RATIO * MAX(handle, blade));
}

bool tool_blade_is_implausible(const tool *one)
{
    bool is_bulky = one->width > MAX_TOOL_WIDTH || (one->width > MAX_BLADE_WIDTH && !tool_is_flat(one));
    return is_bulky && one->areas[LABEL_CUT] > 0 && !holds_a_knife(one);
}

/* The less that depth and the segmenter say for a tool, the surer its labels must be. */
static double least_confidence(const tool *one, bool stands)
{
    if (one->source == TOOL_FROM_MASK)
        return 0;
    if (!stands && one->touches_border)
        return MIN_UNMEASURED_CONFIDENCE;
    if (one->source == TOOL_FROM_OVERVIEW)
        return stands ? MIN_CONFIDENCE : MIN_TRACELESS_CONFIDENCE;
    if (stands)
        return one->areas[LABEL_CUT] < MIN_PART_AREA ? MIN_STANDING_CONFIDENCE : 0;
    return tool_shows_in_depth(one) ? MIN_FLAT_CONFIDENCE : MIN_TRACELESS_CONFIDENCE;
}

/* Patches of labels on a keyboard are no parts, but a knife that lies on a book may have been taken with it. With only
 * the affordance network's word for it, a thing must also stand on the support, or have both ends of a tool.
 * Where there is no depth at all, the network sees tools in the shapes of the holes, such as those along a frame's
 * border. */
bool tool_is_confirmed(const tool *one)
{
    bool stands = one->mean_height > MAX(MIN_STANDING_HEIGHT, 2 * support_noise(&one->support));
    bool is_tool_shaped = one->area > MIN_FILL * one->length * one->width && tool_is_long(one);
    bool lies = is_tool_shaped && (tool_shows_in_depth(one) ? tool_has_handle_and_head(one) : holds_a_knife(one));
    if (one->confidence < least_confidence(one, stands))
        return false;
    /* An aligned crop always held a tool in training, so the network can draw one out of a speck. */
    if (one->source != TOOL_FROM_MASK && !stands && one->area > MAX_FLAT_GROWTH * one->seed_area)
        return false;
    if (one->height > MAX_BULKY_HEIGHT && one->width > MAX_TOOL_WIDTH && one->confidence < MIN_BULKY_CONFIDENCE)
        return holds_a_knife(one);
    if (one->source != TOOL_FROM_MASK && one->hole_share > MAX_HOLE_SHARE)
        return !one->touches_border && holds_a_knife(one) && one->confidence > MIN_UNMEASURED_CONFIDENCE;
    if (one->source == TOOL_FROM_OVERVIEW)
        return (stands || lies) && !(one->touches_border && one->hole_share > MAX_BORDER_HOLE_SHARE);
    return one->areas[LABEL_GRASP] + head_area(one) > MIN_LABELLED_SHARE * one->area || holds_a_knife(one) ||
           (stands && one->area < MAX_HANDLE_AREA) || (tool_is_flat(one) && tool_is_long(one));
}

static bool is_strip(const tool *one)
{
    return one->height < MAX_FLAT_HEIGHT && one->length > MIN_STRIP_ELONGATION * one->width;
}

/* Part of it looks like a blade, or it is a flat strip with a handle and nothing else. */
static bool may_have_blade(const tool *one)
{
    return is_sizeable(one, one->areas[LABEL_CUT]) ||
           (is_strip(one) && is_sizeable(one, one->areas[LABEL_GRASP]) && !is_sizeable(one, head_area(one)));
}

bool tool_blade_is_uncertain(const tool *one)
{
    bool has_both = is_sizeable(one, one->areas[LABEL_GRASP]) && is_sizeable(one, one->areas[LABEL_CUT]);
    /* A blade alone, whose handle was missed, can pass for a small knife, and most of a blade for a long handle. */
    bool is_too_short = is_strip(one) && (one->length < MIN_KNIFE_LENGTH ||
                                          one->areas[LABEL_CUT] < MIN_BLADE_RATIO * one->areas[LABEL_GRASP]);
    bool is_unsure = is_strip(one) && one->confidence < MIN_KNIFE_CONFIDENCE;
    return may_have_blade(one) && (!has_both || is_too_short || is_unsure || one->separation < MIN_SEPARATION);
}
