/* A table knife or a pair of scissors may stand no higher than a sensor's noise, and steel gives holes. The fingers are
 * then fitted to the tool's outline, projected onto the support. Depth only has to show that they have room. */
#include "tasks/affordance/tools.h"
#include "tasks/pick/rules.h"

#include <stdlib.h>

enum { BINS = 256, MAX_BLOCKED_SAMPLES = 2, FINGER_LEVELS = 4 };

/* Metres. */
static const double BIN = 0.0025, SAMPLE_SPACING = 0.002, WANTED_ROOM = 0.012, MIN_ROOM = 0.004;
static const double MIN_OBSTACLE_HEIGHT = 0.004;
/* Its thickness was not measured, so it ranks under most grasps that were. */
static const double FLAT_QUALITY = 0.2;
static const double MIN_MEASURED_SHARE = 0.5; /* of the support under a finger */

/* A stretch of the tool's length. */
typedef struct {
    double low, high; /* its sides */
    double between, held, confidence;
} slice;

typedef struct {
    const pick_rules *rules;
    const tool_map *map;
    int number;
    local_cloud cloud; /* with no points: x runs across the tool, and y along it */
    slice slices[BINS];
} outline;

static bool lay_axes(const tool *one, local_cloud *cloud)
{
    vec3 ends[2];
    for (int i = 0; i < 2; i++) {
        if (!tool_support_point(one, &cloud->scene->view, one->ends[i][0], one->ends[i][1], &ends[i]))
            return false;
    }
    vec3 along = vec3_subtract(ends[1], ends[0]), up = one->support.plane.normal;
    if (!(vec3_length(along) > BIN))
        return false;
    cloud->axes = (rigid){vec3_cross(vec3_unit(along), up), vec3_unit(along), up, vec3_step(ends[0], 0.5, along)};
    return true;
}

static void trace(outline *shape, const tool *one)
{
    const pick_rules *rules = shape->rules;
    const depth_view *view = &shape->cloud.scene->view;
    percept_box box = tool_pixels(shape->map, one, 0, shape->map->surface.how.source);
    for (int bin = 0; bin < BINS; bin++)
        shape->slices[bin] = (slice){INFINITY, .high = -INFINITY};
    for (int v = box.v; v < box.v + box.height; v++) {
        for (int u = box.u; u < box.u + box.width; u++) {
            size_t pixel = (size_t)v * view->width + u, cell = tool_cell(shape->map, u, v);
            int label = rules->found->affordances.labels[pixel];
            vec3 point;
            if (shape->map->owners[cell] != shape->number || !(label || shape->map->is_body[cell]) ||
                !tool_support_point(one, view, u, v, &point))
                continue;
            point = rigid_rotate_back(&shape->cloud.axes, vec3_subtract(point, shape->cloud.axes.origin));
            slice *at = &shape->slices[(int)CLAMP(point.y / BIN + BINS / 2.0, 0, BINS - 1)];
            bool is_held = rules->allowed[pixel], is_fringe = !label || (rules->mask && !rules->mask[pixel]);
            *at = (slice){MIN(at->low, point.x), MAX(at->high, point.x),
                          at->between + (is_fringe && !is_held ? UNLABELLED_WEIGHT : 1), at->held + is_held,
                          at->confidence + is_held * pick_hold_probability(rules, pixel)};
        }
    }
}

/* The fingers about one bin. The merit is highest where the held part goes on well to either side. */
static finger_fit fit_at(const outline *shape, int middle)
{
    const percept_gripper *gripper = shape->cloud.gripper;
    int half = (int)ceil(gripper->finger_width / 2 / BIN), reach = 2 * half + 6;
    slice sum = {INFINITY, .high = -INFINITY};
    double support = 0;
    for (int bin = MAX(middle - reach, 0); bin <= MIN(middle + reach, BINS - 1); bin++) {
        const slice *at = &shape->slices[bin];
        support += at->between > 0 ? at->confidence / at->between * (1 - abs(bin - middle) / (reach + 1.0)) : 0;
        if (abs(bin - middle) <= half)
            sum = (slice){MIN(sum.low, at->low), MAX(sum.high, at->high), sum.between + at->between,
                          .held = sum.held + at->held};
    }
    bool holds = shape->slices[middle].held > 0 && sum.held > MIN_HELD_SHARE * sum.between;
    return (finger_fit){{sum.low, sum.high},
                        (middle + 0.5 - BINS / 2.0) * BIN,
                        gripper->clearance,
                        MIN(sum.high - sum.low + 2 * WANTED_ROOM, gripper->max_opening),
                        .merit = holds ? support / (reach + 1) : 0};
}

typedef struct {
    int samples, measured, blocked;
} footprint;

/* A level rectangle is blocked where the camera sees something in front of it or, on the support, another object. */
static footprint probe(const outline *shape, vec3 centre, double half_x, double half_y)
{
    const depth_view *view = &shape->cloud.scene->view;
    int columns = (int)(half_x / SAMPLE_SPACING) + 1, rows = (int)(half_y / SAMPLE_SPACING) + 1;
    footprint seen = {0};
    for (int row = -rows; row <= rows; row++) {
        for (int column = -columns; column <= columns; column++, seen.samples++) {
            vec3 point = rigid_apply(&shape->cloud.axes, (vec3){centre.x + half_x * column / columns,
                                                                centre.y + half_y * row / rows, centre.z});
            double residual = view_residual(view, point);
            seen.measured += !isnan(residual);
            seen.blocked += centre.z > 0 && residual < 0;
            ptrdiff_t pixel = centre.z == 0 ? view_pixel(view, point) : -1;
            int owner =
                pixel < 0 ? 0 : tool_number_at(shape->map, (int)(pixel % view->width), (int)(pixel / view->width));
            seen.blocked += owner && owner != shape->number;
        }
    }
    return seen;
}

static bool has_room(const outline *shape, const finger_fit *fit, percept_grasp_rejection *why)
{
    const percept_gripper *gripper = shape->cloud.gripper;
    double middle = (fit->sides[0] + fit->sides[1]) / 2, palm = gripper->finger_length, noise = shape->cloud.noise;
    double half_x = gripper->finger_thickness / 2 + gripper->clearance;
    double half_y = gripper->finger_width / 2 + gripper->clearance;
    if (fit->opening - (fit->sides[1] - fit->sides[0]) < 2 * MAX(MIN_ROOM, gripper->clearance))
        return reject(why, PERCEPT_GRASP_TOO_WIDE);
    for (int way = -1; way <= 1; way += 2) {
        vec3 finger = {middle + way * (fit->opening + gripper->finger_thickness) / 2, fit->sideways, 0};
        footprint ground = probe(shape, finger, half_x, half_y);
        int blocked = ground.blocked;
        for (int level = 0; level < FINGER_LEVELS; level++) {
            finger.z = noise + (palm - noise) * level / FINGER_LEVELS;
            blocked += probe(shape, finger, half_x, half_y).blocked;
        }
        if (blocked > MAX_BLOCKED_SAMPLES)
            return reject(why, PERCEPT_GRASP_OBSTRUCTED);
        if (ground.measured < MIN_MEASURED_SHARE * ground.samples)
            return reject(why, PERCEPT_GRASP_NO_DEPTH);
    }
    footprint hand = probe(shape, (vec3){middle, fit->sideways, palm}, gripper->max_opening / 2 + 2 * half_x,
                           gripper->finger_width + gripper->clearance);
    return hand.blocked <= MAX_BLOCKED_SAMPLES || reject(why, PERCEPT_GRASP_OBSTRUCTED);
}

/* The rectangle spans the open fingers. */
static percept_grasp describe(const local_cloud *cloud, const finger_fit *fit)
{
    double middle = (fit->sides[0] + fit->sides[1]) / 2, pixels[3][2];
    const vec3 points[] = {{middle, fit->sideways, 0},
                           {middle + fit->opening / 2, fit->sideways, 0},
                           {middle, fit->sideways + cloud->gripper->finger_width / 2, 0}};
    for (int i = 0; i < 3; i++) {
        percept_camera_project(&cloud->frame->camera, rigid_apply(&cloud->axes, points[i]), &pixels[i][0],
                               &pixels[i][1]);
        for (int axis = 0; i > 0 && axis < 2; axis++)
            pixels[i][axis] -= pixels[0][axis];
    }
    percept_grasp grasp = {FLAT_QUALITY * fit->merit,
                           {pixels[0][0], pixels[0][1]},
                           remainder(atan2(pixels[1][1], pixels[1][0]), M_PI),
                           2 * hypot(pixels[1][0], pixels[1][1]),
                           .jaw = 2 * hypot(pixels[2][0], pixels[2][1])};
    grasp_set_corners(&grasp);
    grasp_place(cloud, fit, &grasp);
    return grasp;
}

/* The best place that the fingers fit. */
static void pick_one(const outline *shape, grasp_planner *planner, percept_picks *found)
{
    finger_fit best = {0}, favourite = {0};
    percept_grasp_rejection why = PERCEPT_GRASP_NO_GRIP, later;
    for (int bin = 1; bin < BINS - 1; bin++) {
        finger_fit fit = fit_at(shape, bin);
        favourite = fit.merit > favourite.merit ? fit : favourite;
        if (fit.merit > best.merit && !pick_is_near_avoided(shape->rules, &shape->cloud, &fit) &&
            has_room(shape, &fit, &later))
            best = fit;
    }
    if (best.merit > 0 && FLAT_QUALITY * best.merit >= planner->options->min_quality) {
        percept_grasp grasp = describe(&shape->cloud, &best);
        grasp_offer_rectangle(planner, &grasp);
    } else if (favourite.merit > 0 && pick_is_near_avoided(shape->rules, &shape->cloud, &favourite)) {
        found->near_avoided++;
    } else if (favourite.merit > 0) {
        has_room(shape, &favourite, &why);
        found->grasps.rejected[why]++;
    }
}

static bool has_grasp(const tool_map *map, const percept_grasps *found, int number)
{
    bool has = false;
    for (const percept_grasp *grasp = found->grasps; grasp < found->grasps + found->count; grasp++)
        has |= tool_number_at(map, (int)lround(grasp->center[0]), (int)lround(grasp->center[1])) == number;
    return has;
}

percept_status pick_flat_tools(grasp_planner *planner, const pick_rules *rules)
{
    percept_job *job = planner->job;
    const percept_frame *frame = planner->frame;
    const tool_map *map = rules->found->affordances.tools;
    outline *shape = job_alloc(job, 1, sizeof *shape);
    if (!shape)
        return job_failure(job);
    for (int number = 1; map && frame->image.rgb && number <= map->count; number++) {
        const tool *one = &map->tools[number - 1];
        double noise = MAX(3 * support_noise(&one->support), MIN_OBSTACLE_HEIGHT);
        bool is_solid = one->source == TOOL_FROM_MASK || tool_shows_in_depth(one);
        if (one->support.kind != SUPPORT_SEEN || !tool_is_flat(one) || !is_solid || !tool_has_handle_and_head(one) ||
            has_grasp(map, &rules->found->grasps, number))
            continue;
        *shape = (outline){rules, map, number, .cloud = {frame, planner->gripper, frame->scene, .noise = noise}};
        if (!lay_axes(one, &shape->cloud))
            continue;
        trace(shape, one);
        pick_one(shape, planner, rules->found);
        TRY(job_check(job));
    }
    return PERCEPT_OK;
}
