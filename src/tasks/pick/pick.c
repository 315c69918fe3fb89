/* Parts say where rectangles may be centred. Each fitted grasp is then scored by the pixels between its fingers. */
#include "tasks/affordance/labels.h"
#include "tasks/pick/rules.h"

const percept_pick_options percept_pick_defaults = {
    .grasp = {PERCEPT_GRASP_DEFAULT_COUNT, PERCEPT_PICK_DEFAULT_MIN_QUALITY, PERCEPT_DEFAULT_GRIPPER},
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

/* The frame's mask becomes the pixels that show the object. */
static percept_status narrow_to_object(percept_job *job, const percept_pick_options *options, percept_frame *frame,
                                       percept_instances *found)
{
    percept_pose_options search = percept_pose_defaults;
    search.hint = options->hint;
    TRY(percept_find_poses(job, options->object, frame, &search, found));
    return percept_instances_mask(job, options->object, frame, found, &frame->mask);
}

percept_status percept_find_picks(percept_job *job, const percept_grasp_model *grasp_model,
                                  const percept_affordance_model *affordance_model, const percept_frame *posted,
                                  const percept_pick_options *options, percept_picks *found)
{
    *found = (percept_picks){0};
    percept_affordances *parts = &found->affordances;
    if (options->hold & options->avoid)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "avoid: it names an affordance that hold names too");
    percept_frame own = *posted, *frame = &own;
    TRY(percept_scene_attach(job, frame));
    if (options->object)
        TRY(narrow_to_object(job, options, frame, &found->instances));
    percept_affordance_options judging = percept_affordance_defaults;
    judging.segmenter = options->segmenter;
    TRY(percept_find_affordances(job, affordance_model, frame, &judging, parts));
    pick_rules rules;
    TRY(pick_rules_create(job, frame, options, found, &rules));
    found->reason = parts->has_support ? PERCEPT_PICK_NO_PART : PERCEPT_PICK_NO_SUPPORT;
    found->reason = rules.bars_a_tool ? PERCEPT_PICK_UNCERTAIN_BLADE : found->reason;
    found->reason = options->object && found->instances.count == 0 ? PERCEPT_PICK_NO_OBJECT : found->reason;
    if (!rules.allows_any)
        return PERCEPT_OK;
    percept_frame masked = *frame;
    masked.mask = (percept_mask){parts->width, parts->height, rules.allowed};
    grasp_filter filter = pick_filter(&rules);
    TRY(grasp_find(job, grasp_model, &masked, &options->grasp, &filter, &found->grasps));
    TRY(pick_flat_tools(job, frame, &options->grasp, &rules));
    if (!(found->held = job_alloc(job, found->grasps.count, sizeof(const percept_part *))))
        return job_failure(job);
    for (int i = 0; i < found->grasps.count; i++)
        found->held[i] = part_under(parts, options->hold, &found->grasps.grasps[i]);
    found->reason = rules.bars_a_tool ? PERCEPT_PICK_UNCERTAIN_BLADE : PERCEPT_PICK_NO_GRASP;
    found->reason = found->grasps.count > 0 ? PERCEPT_PICK_FOUND : found->reason;
    found->grasps.reason = found->grasps.count > 0 ? PERCEPT_GRASPS_FOUND : found->grasps.reason;
    return PERCEPT_OK;
}
