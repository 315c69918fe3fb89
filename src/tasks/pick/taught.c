/* A taught grasp is fitted to the mesh once, and then carried to each part by its pose and each of its symmetries. */
#include "tasks/pick/parts.h"
#include "tasks/pose/object.h"

enum { TURNS = 36, BALL_TURNS = 12, PROFILE_BINS = 128, MAX_OPENINGS = 3, MAX_COPIES = 512, SHADOW_SAMPLES = 6 };
static const double GAP_SHARES[MAX_OPENINGS] = {1.1, 0.7, 0.4}; /* of WANTED_GAP */
/* The sine of the closing axis's slope, beyond which one finger would go under the part, where nothing can be seen. */
static const double MAX_CLOSING_SLOPE = 0.8;

typedef struct {
    rigid pose;        /* in the object's centred frame */
    double width, top; /* of what lies between the fingers, and how far back from their tips that begins */
    double openings[MAX_OPENINGS];
    int opening_count;
} fitted_grasp;

/* Going outwards from the middle, the first gap in the mesh that takes a finger. */
static void fit_fingers(const percept_object *object, const percept_gripper *gripper, double opening, fitted_grasp *fit)
{
    const point_cloud *cloud = &object->fine.cloud;
    double bin = (gripper->max_opening / 2 + 2 * gripper->finger_thickness) / PROFILE_BINS, backs[PROFILE_BINS] = {0};
    for (const surfel *at = cloud->surfels; at < cloud->surfels + cloud->count; at++) {
        vec3 point = rigid_rotate_back(&fit->pose, vec3_subtract(at->point, fit->pose.origin));
        if (fabs(point.y) < gripper->finger_width / 2 && fabs(point.x) < bin * PROFILE_BINS)
            backs[(int)(fabs(point.x) / bin)] = MAX(backs[(int)(fabs(point.x) / bin)], -point.z);
    }
    int slot = (int)((gripper->finger_thickness + gripper->clearance) / bin), last = -1, end = 0;
    for (; end < PROFILE_BINS && (backs[end] == 0 || last < 0 || end - last <= slot); end++) {
        last = backs[end] > 0 && (opening == 0 || 2 * end * bin < opening) ? end : last;
        fit->top = last == end ? MAX(fit->top, backs[end]) : fit->top;
    }
    fit->width = 2 * (last + 0.5) * bin * (last >= 0);
    double most = MIN(gripper->max_opening,
                      end < PROFILE_BINS ? end * bin + fit->width / 2 - gripper->finger_thickness : INFINITY);
    fit->openings[0] = opening;
    fit->opening_count = opening > 0 && opening <= gripper->max_opening;
    for (int i = 0; opening == 0 && last >= 0 && i < MAX_OPENINGS; i++) {
        double next = MIN(fit->width + 2 * MAX(GAP_SHARES[i] * WANTED_GAP, gripper->clearance), most);
        if (next >= fit->width + gripper->clearance && (i == 0 || next < fit->openings[MAX(fit->opening_count - 1, 0)]))
            fit->openings[fit->opening_count++] = next;
    }
}

/* Of the fingers, which the sweep lets pass through the part's own shadow. */
static double hidden_share(const grasp_planner *planner, const grasp_candidate *candidate)
{
    int hidden = 0;
    for (int i = 0; i < SHADOW_SAMPLES; i++) {
        int level = i / 2;
        vec3 point = {(i % 2 - 0.5) * (candidate->opening + planner->gripper->finger_thickness), 0,
                      -level * WANTED_GAP};
        hidden +=
            view_visibility(&planner->scene->view, rigid_apply(&candidate->pose, point), WANTED_GAP) == SPACE_OCCLUDED;
    }
    return (double)hidden / SHADOW_SAMPLES;
}

/* The nth turn about the axes of continuous symmetry. False past the last. */
static bool free_turn(const percept_object *object, int index, rigid *turn)
{
    int axes = MIN(object->symmetries.axis_count, 2), steps = axes == 2 ? BALL_TURNS : TURNS;
    *turn = RIGID_IDENTITY;
    for (int i = 0; i < axes; i++, index /= steps) {
        rigid own = rigid_rotation(vec3_scale(object->symmetries.axes[i].direction, 2 * M_PI * (index % steps) / steps),
                                   object->symmetries.axes[i].through);
        *turn = rigid_compose(&own, turn);
    }
    return index == 0;
}

/* Adds a candidate for each opening, and gives their number. */
static int add_copy(grasp_planner *planner, const grasp_target *target, const fitted_grasp *fit, grasp_candidate copy,
                    grasp_candidate *list)
{
    bool is_suction = planner->gripper->type == PERCEPT_SUCTION;
    double tilt = tilt_of(planner, copy.pose.z), slope = is_suction ? 0 : fabs(vec3_dot(copy.pose.x, planner->up));
    if (tilt > planner->options->max_tilt || slope > MAX_CLOSING_SLOPE) {
        planner_reject(planner, tilt > planner->options->max_tilt ? PERCEPT_GRASP_TOO_TILTED : PERCEPT_GRASP_HIDDEN,
                       NULL);
        return 0;
    }
    copy.on_object = vec3_step(copy.pose.origin, -fit->top, copy.pose.z);
    copy.seal = is_suction ? suction_seal(planner, target, &copy.pose) : 0;
    for (int i = 0; i < fit->opening_count; i++) {
        list[i] = copy;
        list[i].opening = fit->openings[i];
        list[i].quality = (1 - TILT_COST * tilt) * (1 - 0.2 * i) *
                          (is_suction ? MAX(copy.seal, MIN_SEAL) : 1 - 0.8 * hidden_share(planner, &list[i]));
    }
    return fit->opening_count;
}

percept_status taught_search(grasp_planner *planner, const percept_object *object, const percept_taught_grasp *grasp)
{
    const percept_grasp_options *options = planner->options;
    const percept_gripper *gripper = grasp->gripper ? grasp->gripper : &options->gripper;
    if (gripper != planner->gripper)
        TRY(planner_use_gripper(planner, gripper));
    fitted_grasp fit = {rigid_from_pose(&grasp->pose), .opening_count = 1};
    fit.pose.origin = vec3_subtract(fit.pose.origin, object->centre);
    /* Most often that is a position in millimetres, or in another mesh's frame. */
    bool misses = vec3_length(fit.pose.origin) > object->radius + MAX(gripper->finger_length, gripper->cup_length);
    if (gripper->type == PERCEPT_PARALLEL)
        fit_fingers(object, gripper, grasp->opening, &fit);
    misses |= gripper->type == PERCEPT_PARALLEL && fit.width == 0;
    if (misses || fit.opening_count == 0) {
        planner_reject(planner, misses ? PERCEPT_GRASP_NO_GRIP : PERCEPT_GRASP_TOO_WIDE, NULL);
        return PERCEPT_OK;
    }
    grasp_candidate *list = job_alloc(planner->job, MAX_COPIES + MAX_OPENINGS, sizeof *list);
    if (!list)
        return job_failure(planner->job);
    int quota = options->per_object ? MIN(options->per_object, options->count) : options->count;
    for (grasp_target *target = planner->targets; target < planner->targets + planner->target_count; target++) {
        int count = 0;
        rigid turn;
        for (int i = 0; count < MAX_COPIES && free_turn(object, i / object->symmetries.count, &turn); i++) {
            grasp_candidate copy = {
                rigid_compose(&object->symmetries.transforms[i % object->symmetries.count], &fit.pose),
                .width = fit.width, .taught = grasp};
            copy.pose = rigid_compose(&turn, &copy.pose);
            copy.pose = rigid_compose(&target->surface_pose, &copy.pose);
            count += add_copy(planner, target, &fit, copy, list + count);
        }
        planner_offer_best(planner, target, list, count, quota);
        TRY(job_check(planner->job));
    }
    job_release(planner->job, list);
    return PERCEPT_OK;
}
