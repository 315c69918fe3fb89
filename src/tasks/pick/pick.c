/* Parts say where rectangles may be centred. Each fitted grasp is then scored by the pixels between its fingers. */
#include "geometry/frame.h"
#include "tasks/affordance/labels.h"
#include "tasks/pick/parts.h"
#include "tasks/pick/rules.h"
#include "tasks/pose/object.h"

const percept_pick_options percept_pick_defaults = {
    .grasp = {PERCEPT_GRASP_DEFAULT_COUNT, PERCEPT_PICK_DEFAULT_MIN_QUALITY, PERCEPT_DEFAULT_GRIPPER,
              PERCEPT_GRASP_DEFAULT_MAX_TILT},
    .hold = PERCEPT_AFFORDANCE_BIT(LABEL_GRASP) | PERCEPT_AFFORDANCE_BIT(LABEL_WRAP_GRASP),
    .avoid = PERCEPT_AFFORDANCE_BIT(LABEL_CUT)};

/* The smallest listed part whose box holds the grasp's centre, and which has the label there. The centre of a grasp on
 * scissors may lie in a ring, and then any part of the object that is to be held will do. */
static const percept_part *part_under(const percept_affordances *parts, unsigned hold, const percept_grasp *grasp)
{
    long u = lround(grasp->center[0]), v = lround(grasp->center[1]);
    for (int i = parts->count - 1; i >= 0; i--) {
        const percept_segment *part = &parts->parts[i].segment;
        if (u < part->box.u || u >= part->box.u + part->box.width || v < part->box.v ||
            v >= part->box.v + part->box.height)
            continue;
        int label = parts->labels[v * parts->width + u];
        if (label == part->label || (label == LABEL_BACKGROUND && hold & PERCEPT_AFFORDANCE_BIT(part->label)))
            return &parts->parts[i];
    }
    return NULL;
}

/* Finds the object's poses, and narrows the frame's mask to the pixels that show it. */
static percept_status find_parts(grasp_planner *planner, const percept_pick_options *options, percept_frame *frame,
                                 percept_instances *found)
{
    percept_job *job = planner->job;
    percept_pose_options search = percept_pose_defaults;
    search.hint = options->hint;
    TRY(percept_find_poses(job, options->object, frame, &search, found));
    int kept = 0;
    for (int i = 0; i < found->count; i++) {
        vec3 centre = percept_pose_apply(&found->instances[i].in_camera, options->object->centre);
        if (!frame->bin || container_holds(planner->bin, centre))
            found->instances[kept++] = found->instances[i];
    }
    if (!(found->count = kept))
        return PERCEPT_OK;
    instance_map *map = &planner->instances;
    TRY(parts_label(job, options->object, frame, found, map));
    uint8_t *selected = job_alloc(job, map->width, map->height);
    if (!selected)
        return job_failure(job);
    for (size_t at = 0; at < (size_t)map->width * map->height; at++)
        selected[at] = map->numbers[at] > 0;
    frame->mask = (percept_mask){map->width, map->height, selected};
    return PERCEPT_OK;
}

/* The frame's mask becomes the pixels that may be held. The reason is that for finding none. */
static percept_status apply_rules(grasp_planner *planner, const percept_affordance_model *model,
                                  const percept_pick_options *options, percept_frame *frame, pick_rules *rules)
{
    percept_picks *found = rules->found;
    percept_affordance_options judging = percept_affordance_defaults;
    judging.segmenter = options->segmenter;
    TRY(percept_find_affordances(planner->job, model, frame, &judging, &found->affordances));
    TRY(pick_rules_create(planner->job, frame, options, found, rules));
    found->reason = found->affordances.has_support ? PERCEPT_PICK_NO_PART : PERCEPT_PICK_NO_SUPPORT;
    found->reason = rules->allows_any ? PERCEPT_PICK_NO_GRASP : found->reason;
    found->reason = rules->bars_a_tool ? PERCEPT_PICK_UNCERTAIN_BLADE : found->reason;
    frame->mask = (percept_mask){frame->depth.width, frame->depth.height, rules->allowed};
    planner->filter = pick_score_candidate;
    planner->filter_context = rules;
    return PERCEPT_OK;
}

static percept_status search(grasp_planner *planner, const percept_grasp_model *grasp_model,
                             const percept_affordance_model *affordance_model, const percept_pick_options *options,
                             percept_frame *frame, pick_rules *rules)
{
    percept_picks *found = rules->found;
    found->reason = PERCEPT_PICK_NO_OBJECT;
    if (options->object)
        TRY(find_parts(planner, options, frame, &found->instances));
    if (options->object && !found->instances.count)
        return PERCEPT_OK;
    found->reason = PERCEPT_PICK_NO_GRASP;
    if (options->object && !options->hold && !options->avoid)
        frame->mask = (percept_mask){0};
    else
        TRY(apply_rules(planner, affordance_model, options, frame, rules));
    if (!rules->allows_any)
        return PERCEPT_OK;
    if (options->object)
        return parts_search(planner, options, &found->instances);
    /* On a table, a tool's handle is left to the network and to its outline, which both see it in colour. */
    grasp_filter filter = pick_filter(rules);
    bool is_suction = planner->gripper->type == PERCEPT_SUCTION;
    TRY(grasp_search(planner, grasp_model, &filter, is_suction || !options->hold || planner->bin->is_found));
    return is_suction ? PERCEPT_OK : pick_flat_tools(planner, rules);
}

static percept_status describe(percept_job *job, const percept_pick_options *options, percept_picks *found)
{
    const percept_grasps *list = &found->grasps;
    percept_affordances *parts = &found->affordances;
    found->held = job_alloc(job, list->count, sizeof(const percept_part *));
    found->objects_in_tool = job_zeroed(job, list->count, sizeof *found->objects_in_tool);
    parts->labels = parts->labels ? parts->labels : job_zeroed(job, parts->width, parts->height);
    if (!found->held || !found->objects_in_tool || !parts->labels)
        return job_failure(job);
    for (int i = 0; i < list->count; i++) {
        found->held[i] = part_under(parts, options->hold, &list->grasps[i]);
        if (!options->object)
            continue;
        rigid tool = rigid_from_pose(&list->grasps[i].pose), back = rigid_inverse(&tool);
        percept_pose answer_in_tool = rigid_to_pose(&back);
        found->objects_in_tool[i] =
            percept_pose_compose(&answer_in_tool, &found->instances.instances[list->grasps[i].instance - 1].pose);
    }
    found->reason = list->reason == PERCEPT_GRASPS_FOUND    ? PERCEPT_PICK_FOUND
                    : list->reason == PERCEPT_GRASPS_EMPTY  ? PERCEPT_PICK_EMPTY
                    : list->reason == PERCEPT_GRASPS_NO_BIN ? PERCEPT_PICK_NO_BIN
                                                            : found->reason;
    return PERCEPT_OK;
}

percept_status percept_find_picks(percept_job *job, const percept_grasp_model *grasp_model,
                                  const percept_affordance_model *affordance_model, const percept_frame *posted,
                                  const percept_pick_options *options, percept_picks *found)
{
    percept_frame frame = *posted;
    percept_grasp_options grasping = options->grasp;
    grasp_planner planner;
    pick_rules rules = {.found = found, .allows_any = true};
    *found = (percept_picks){.affordances = {frame.depth.width, .height = frame.depth.height}};
    if (options->hold & options->avoid)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "avoid: it names an affordance that hold names too");
    if (!frame.depth.metres)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "depth: picks need it");
    grasping.segmenter = options->segmenter;
    TRY(percept_scene_attach(job, &frame));
    TRY(frame_check_range(job, &frame));
    TRY(planner_create(job, &frame, &grasping, &found->grasps, &planner));
    if (!frame.bin || planner.bin->is_found)
        TRY(search(&planner, grasp_model, affordance_model, options, &frame, &rules));
    TRY(grasp_conclude(&planner));
    return describe(job, options, found);
}
