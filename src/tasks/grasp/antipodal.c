/* Antipodal grasps from an approach map. A strip as wide as a finger is laid across the target, at several angles and
 * offsets. At each of several levels, the fingers go into the first gaps on either side. The quality is a product of
 * what makes such a grasp hold: parallel and upright sides, a deep grip, room for error, and a short lever. */
#include "core/pool.h"
#include "tasks/grasp/local_cloud.h"
#include "tasks/grasp/strip.h"

#include <string.h>

/* Of the strips from the centre of mass, in finger widths. A later round is tried only if it could do better. */
static const double OFFSETS[][STRIPS_AT_ONCE] = {{0, 0.5, -0.5, NAN}, {1, -1, 1.7, -1.7}, {2.6, -2.6, 3.8, -3.8}};
static const double LEVELS[] = {0.03, 0.25, 0.5, 0.7}; /* from the lowest that is free, up to the top */

enum { FILAMENT_SAMPLES = 2 }; /* that one pixel can give, crossed at a slant */
enum { MAX_SPANS = 3, MAX_PER_ANGLE = COUNT_OF(LEVELS) * STRIPS_AT_ONCE * MAX_SPANS };

/* What one closing angle gives. */
typedef struct {
    grasp_candidate *list;
    int count;
    double weight; /* for the approach */
    int rejected[PERCEPT_GRASP_REJECTION_COUNT];
} candidate_list;

/* A light thing can be lifted by its end. */
static double lever_factor(double lever)
{
    return 0.25 + 0.75 / (1 + lever * lever);
}

/* Places each finger in the middle of its gap, or as far out as is wanted. Gives the quality of that, or 0. */
static double open_fingers(const strip *cut, flank sides[2], double width)
{
    double wanted = WANTED_GAP, room = INFINITY, hidden = 0, spare = cut->gripper->max_opening - width;
    for (int i = 0; i < 2; i++)
        wanted = MAX(wanted, MAX(sides[i].near + WANTED_GAP / 2, MIN(sides[i].hidden, MAX_SHADOW_GAP)));
    for (int i = 0; i < 2; i++)
        sides[i].gap = MIN(wanted, (sides[i].near + sides[i].far) / 2);
    double least = sides[0].near + sides[1].near, most = sides[0].gap + sides[1].gap;
    if (least > spare)
        return 0;
    for (int i = 0; i < 2; i++) {
        if (most > spare)
            sides[i].gap = sides[i].near + (sides[i].gap - sides[i].near) * (spare - least) / (most - least);
        room = MIN(room, sides[i].gap - sides[i].near);
        hidden = MAX(hidden, sides[i].hidden - sides[i].gap);
    }
    return ramp(width / cut->gripper->max_opening, 0.5, 1, 1, 0.7) * ramp(room, 0, WANTED_GAP / 2, 0.55, 1) *
           ramp(hidden, 0, MAX_SHADOW_GAP, 1, 0.5) *
           ramp(fabs(sides[0].gap - sides[1].gap), 0, 2 * WANTED_GAP, 1, 0.75);
}

/* The lowest level of the fingertips at which the body stays over the coarse map. It errs on the low side. */
static double body_limit(const strip *cut, double middle)
{
    const approach_map *map = cut->map;
    const gripper_shape *shape = &map->planner->shape;
    double limit = -INFINITY, size = COARSE_FACTOR * map->cell;
    for (const solid *part = shape->solids + shape->tip_count; part < shape->solids + shape->count; part++) {
        double lift = -part->pose.origin.z - part->half.z;
        /* One that is turned or off centre is left to the sweep, which may also roll the gripper. */
        if (part->kind != PERCEPT_CUBOID || part->pose.x.x < 0.999 || part->pose.z.z < 0.999 ||
            hypot(part->pose.origin.x, part->pose.origin.y) > size || lift > 2 * cut->gripper->finger_length)
            continue;
        int columns = (int)(part->half.x / size + 0.5), rows = (int)(part->half.y / size + 0.5);
        double half_x = MAX(part->half.x - size / 2, 0), half_y = MAX(part->half.y - size / 2, 0);
        for (int row = -rows; row <= rows; row++) {
            for (int column = -columns; column <= columns; column++) {
                vec3 at = strip_point(cut, middle + half_x * column / MAX(columns, 1),
                                      cut->offset + half_y * row / MAX(rows, 1), 0);
                int x = (int)(at.x / size + COARSE_CELLS / 2.0), y = (int)(at.y / size + COARSE_CELLS / 2.0);
                limit = MAX(limit, map->coarse[CLAMP(y, 0, COARSE_CELLS - 1)][CLAMP(x, 0, COARSE_CELLS - 1)] - lift);
            }
        }
    }
    return limit + 2 * cut->gripper->clearance;
}

/* A hole that is longer than a projector's shadow could hide a dark thing. */
static double unmeasured_share(const strip *cut, const grasp_candidate *candidate, double depth)
{
    int most = 0;
    for (int way = -1; way <= 1; way += 2) {
        int holes = 0;
        for (int i = 0; i < 6; i++) {
            vec3 point = {way * (candidate->opening / 2 + (i % 3 - 0.5) * cut->gripper->finger_thickness), 0,
                          i < 3 ? 0 : -depth};
            holes += isnan(view_residual(&cut->map->planner->scene->view, rigid_apply(&candidate->pose, point)));
        }
        most = MAX(most, holes);
    }
    return most / 6.0;
}

/* Whether a deep, narrow gap crosses most of the pad between the fingers. */
static bool is_grooved(const depth_view *view, const grasp_candidate *candidate, double finger_width, double depth)
{
    double pixel = candidate->on_object.z / view->camera.fx, apart = MAX(GROOVE_WIDTH, 3 * pixel);
    int reach = (int)((candidate->width / 2 - 2 * apart) / pixel), grooved = 0;
    for (int row = -1; row <= 1 && grooved >= row; row++) {
        vec3 middle = vec3_step(candidate->on_object, row * finger_width / 3, candidate->pose.y);
        for (int step = -reach, before = grooved; step <= reach && grooved == before; step++) {
            double behind[3];
            for (int i = 0; i < 3; i++)
                behind[i] = view_residual(view, vec3_step(middle, step * pixel + (i - 1) * apart, candidate->pose.x));
            grooved += behind[1] - behind[0] > depth && behind[1] - behind[2] > depth;
        }
    }
    return grooved >= 2;
}

/* Whether all that stands between the fingers is one pixel thick, like a cable, whose width cannot be measured. */
static bool is_filament(const depth_view *view, const grasp_candidate *candidate, double depth)
{
    double pixel = candidate->on_object.z / view->camera.fx;
    int reach = (int)(candidate->width / 2 / pixel) + 1, filled = 0;
    for (int step = -reach; step <= reach && filled <= FILAMENT_SAMPLES; step++)
        filled += !(view_residual(view, vec3_step(candidate->on_object, step * pixel, candidate->pose.x)) > depth);
    return filled <= FILAMENT_SAMPLES;
}

/* A finger in the target's shadow relies on the far side being where the target's top ends. */
static double sight_factor(const approach_map *map, const grasp_candidate *candidate, const flank sides[2])
{
    double along = fabs(vec3_dot(candidate->pose.x, vec3_unit(candidate->on_object)));
    /* From the side, the near face of a tall solid looks like a sheet. */
    if (vec3_dot(candidate->pose.z, vec3_unit(candidate->on_object)) < VEILED_VIEW && candidate->width < SHEET_WIDTH &&
        map->target->height > SHEET_WIDTH + candidate->width)
        return 0;
    if (sides[0].hidden <= sides[0].gap && sides[1].hidden <= sides[1].gap)
        return along < BLIND_SIGHT;
    return along > DOUBTED_SIGHT && candidate->width < MAX_FRINGE
               ? 0
               : (along < BLIND_SIGHT) * ramp(along, DOUBTED_SIGHT, BLIND_SIGHT, 1, 0.4);
}

static bool place(const strip *cut, const flank sides[2], double tips, double top, grasp_candidate *candidate)
{
    const approach_map *map = cut->map;
    double left = strip_x(cut, sides[0].edge - 0.5), right = strip_x(cut, sides[1].edge + 0.5);
    vec3 closing = rigid_rotate(&map->axes, strip_point(cut, 1, 0, 0)), approach = vec3_scale(map->axes.z, -1);
    closing = vec3_scale(closing, copysign(1, closing.x));
    vec3 centre = strip_point(cut, (left - sides[0].gap + right + sides[1].gap) / 2, cut->offset, tips);
    candidate->pose = (rigid){closing, vec3_cross(approach, closing), approach, rigid_apply(&map->axes, centre)};
    candidate->opening = MIN(candidate->width + sides[0].gap + sides[1].gap, cut->gripper->max_opening);
    vec3 normal = rigid_rotate_back(&candidate->pose, map->target->floor.plane.normal);
    double lowest = height_above(&map->target->floor.plane, candidate->pose.origin) -
                    fabs(normal.y) * cut->gripper->finger_width / 2 -
                    fabs(normal.x) * (candidate->opening / 2 + cut->gripper->finger_thickness);
    candidate->contact = map->floor_noise > 0 ? MAX(map->floor_noise + cut->gripper->clearance - MAX(lowest, 0), 0) : 0;
    double surface = cut->own[(sides[0].edge + sides[1].edge) / 2];
    candidate->on_object =
        rigid_apply(&map->axes, strip_point(cut, (left + right) / 2, cut->offset, surface > tips ? surface : top));
    ptrdiff_t pixel = view_pixel(&map->planner->scene->view, candidate->on_object);
    double lever = hypot((left + right) / 2, cut->offset) / LEVER_SCALE,
           holes = unmeasured_share(cut, candidate, top - tips);
    candidate->quality *= (pixel >= 0 && map->planner->instances.numbers[pixel] == map->target->number ? 1 : 0.5) *
                          ramp(holes, 0.3, 0.8, 1, 0.5) * lever_factor(lever);
    if (!map->target->surface) {
        const percept_scene *scene = map->planner->scene;
        candidate->quality *= sight_factor(map, candidate, sides) * ramp(candidate->width / map->cell, 1, 4, 0.4, 1);
        if (candidate->quality > map->planner->options->min_quality &&
            (is_filament(&scene->view, candidate, top - tips) ||
             is_grooved(&scene->view, candidate, cut->gripper->finger_width,
                        GROOVE_WIDTH + 3 * noise_total(&scene->noise, candidate->on_object.z))))
            candidate->quality = 0;
    }
    return holes < 0.8;
}

/* Widens the span from `first` to `last` at each level. Gives the widest. */
static void fit_span(const strip *cut, int *first, int *last, candidate_list *found)
{
    const percept_gripper *gripper = cut->gripper;
    const int from[] = {*first, *last};
    double top = -INFINITY;
    for (int bin = from[0]; bin <= from[1]; bin++)
        top = MAX(top, cut->own[bin]);
    double lowest =
        MAX(MAX(strip_lowest_slot(cut, from[0], -1), strip_lowest_slot(cut, from[1], 1)) + gripper->clearance,
            top - 0.8 * gripper->finger_length);
    percept_grasp_rejection why = PERCEPT_GRASP_OBSTRUCTED;
    int before = found->count;
    bool knows_body = false;
    for (size_t level = 0; level < COUNT_OF(LEVELS) && top - lowest > MIN_GRIP_DEPTH; level++) {
        double tips = lowest + LEVELS[level] * (top - lowest);
        flank sides[2];
        bool has_gaps =
            (strip_flank(cut, from[0], -1, tips, &sides[0]) & strip_flank(cut, from[1], 1, tips, &sides[1])) ||
            reject(&why, PERCEPT_GRASP_OBSTRUCTED);
        *first = MIN(*first, sides[0].edge);
        *last = MAX(*last, sides[1].edge);
        grasp_candidate candidate = {.width = (sides[1].edge - sides[0].edge + 1) * cut->map->cell};
        if (candidate.width + 2 * gripper->clearance > gripper->max_opening ||
            (has_gaps && !(candidate.quality = open_fingers(cut, sides, candidate.width))))
            has_gaps = reject(&why, PERCEPT_GRASP_TOO_WIDE);
        if (!has_gaps || !(cut->own[sides[0].edge] > tips && cut->own[sides[1].edge] > tips))
            continue;
        if (!knows_body) {
            double limit = body_limit(cut, strip_x(cut, (sides[0].edge + sides[1].edge) / 2.0));
            knows_body = true;
            if (limit > tips) {
                lowest = limit;
                level = SIZE_MAX; /* start again from there */
                continue;
            }
        }
        candidate.quality *= found->weight * hold_quality(cut, sides, tips);
        why = PERCEPT_GRASP_NO_GRIP;
        if (candidate.quality > cut->map->planner->options->min_quality / 2 &&
            (place(cut, sides, tips, top, &candidate) || reject(&why, PERCEPT_GRASP_NO_DEPTH)))
            found->list[found->count++] = candidate;
    }
    found->rejected[why] += found->count == before;
}

/* From the highest point of each half, which may be a thin wall, and then round the whole. */
static void fit_strip(const strip *cut, candidate_list *found)
{
    int ends[] = {0, cut->bins - 1}, reached[2][2];
    while (ends[0] < ends[1] && cut->own[ends[0]] == -INFINITY)
        ends[0]++;
    while (ends[1] > ends[0] && cut->own[ends[1]] == -INFINITY)
        ends[1]--;
    if (ends[0] == ends[1])
        return;
    int middle = (ends[0] + ends[1]) / 2, peaks[] = {ends[0], ends[1]};
    for (int bin = ends[0]; bin <= ends[1]; bin++)
        peaks[bin > middle] = cut->own[bin] > cut->own[peaks[bin > middle]] ? bin : peaks[bin > middle];
    for (int i = 0, higher = cut->own[peaks[1]] > cut->own[peaks[0]]; i < 2; i++) {
        int peak = reached[i][0] = reached[i][1] = peaks[i != higher];
        if (i && peak >= reached[0][0] && peak <= reached[0][1])
            return;
        fit_span(cut, &reached[i][0], &reached[i][1], found);
    }
    fit_span(cut, &peaks[0], &peaks[1], found);
}

typedef struct {
    const approach_map *map;
    const double *offsets;
    candidate_list angles[CLOSING_ANGLES];
} offset_round;

static void fit_angles(void *context, pool_part part)
{
    offset_round *round = context;
    for (int angle = part.index; angle < CLOSING_ANGLES; angle += part.count) {
        strip cut;
        strip_aim(&cut, round->map, angle * M_PI / CLOSING_ANGLES, round->offsets);
        for (int i = 0; i < STRIPS_AT_ONCE; i++) {
            if (strip_trace(&cut, i))
                fit_strip(&cut, &round->angles[angle]);
        }
    }
}

percept_status antipodal_search(grasp_planner *planner, grasp_target *target, const approach_map *map, int quota)
{
    grasp_candidate *list = job_alloc(planner->job, CLOSING_ANGLES, MAX_PER_ANGLE * sizeof *list);
    if (!list)
        return job_failure(planner->job);
    double weight = MAX(1 - TILT_COST * tilt_of(planner, vec3_scale(map->axes.z, -1)), 0.5);
    bool is_rejected[PERCEPT_GRASP_REJECTION_COUNT] = {false};
    int before = target->kept;
    for (size_t i = 0; i < COUNT_OF(OFFSETS); i++) {
        double lever = OFFSETS[i][0] * planner->gripper->finger_width / LEVER_SCALE;
        if (target->kept >= quota && target->best > GOOD_QUALITY * weight * lever_factor(lever))
            break;
        offset_round round = {map, .offsets = OFFSETS[i]};
        for (size_t angle = 0; angle < CLOSING_ANGLES; angle++)
            round.angles[angle] = (candidate_list){list + angle * MAX_PER_ANGLE, .weight = weight};
        pool_run(planner->job->resources.pool, CLOSING_ANGLES, fit_angles, &round);
        int count = 0;
        for (const candidate_list *found = round.angles; found < round.angles + CLOSING_ANGLES; found++) {
            memmove(list + count, found->list, found->count * sizeof *list);
            count += found->count;
            for (int why = 0; why < PERCEPT_GRASP_REJECTION_COUNT; why++)
                is_rejected[why] |= found->rejected[why] > 0;
        }
        planner_offer_best(planner, target, list, count, MAX(quota - target->kept, 1));
    }
    for (int why = 0; target->kept == before && why < PERCEPT_GRASP_REJECTION_COUNT; why++)
        planner->found->rejected[why] += is_rejected[why];
    job_release(planner->job, list);
    return job_check(planner->job);
}
