/* Parts say where rectangles may be centred. Each fitted grasp is then scored by the pixels between its fingers. */
#include "tasks/grasp/stages.h"

#include <percept/pick.h>

enum { GRASP = 1, CUT = 2, WRAP_GRASP = 7 };
enum { SUSPECT_LEVEL = 64, MIN_SUSPECT_POINTS = 3 }; /* a probability of a quarter, of 255 */
static const double KEEP_OFF = 0.01;                 /* metres from the open fingers */
static const double MIN_HELD_SHARE = 0.7;
/* Depth makes a thin handle fatter than its labels, so what has no label counts little against a hold. */
static const double UNLABELLED_WEIGHT = 0.25;

const percept_pick_options percept_pick_defaults = {
    .grasp = {PERCEPT_GRASP_DEFAULT_COUNT, PERCEPT_PICK_DEFAULT_MIN_QUALITY, PERCEPT_DEFAULT_GRIPPER},
    .hold = PERCEPT_AFFORDANCE_BIT(GRASP) | PERCEPT_AFFORDANCE_BIT(WRAP_GRASP),
    .avoid = PERCEPT_AFFORDANCE_BIT(CUT)};

/* Pictures of the frame's size. */
typedef struct {
    uint8_t *allowed;      /* 0 or 1 */
    uint8_t *hold, *avoid; /* the probability of any such affordance, of 255; NULL for an empty set */
    const uint8_t *mask;   /* the frame's own, or NULL */
    percept_picks *found;
} pick_rules;

static percept_status sum_probabilities(percept_job *job, const percept_affordances *parts, unsigned set, uint8_t **sum)
{
    size_t pixels = (size_t)parts->width * parts->height;
    if (set && !(*sum = job_zeroed(job, pixels, 1)))
        return job_failure(job);
    for (int label = 1; label <= PERCEPT_AFFORDANCES; label++) {
        const uint8_t *probabilities;
        if (!(set & PERCEPT_AFFORDANCE_BIT(label)))
            continue;
        TRY(percept_affordance_probability(job, parts, label, &probabilities));
        for (size_t i = 0; i < pixels; i++)
            (*sum)[i] = (uint8_t)MIN((*sum)[i] + probabilities[i], UINT8_MAX);
        job_release(job, probabilities);
    }
    return PERCEPT_OK;
}

/* Whether any pixel is allowed. */
static bool allow(const percept_affordances *parts, const percept_mask *mask, unsigned hold, uint8_t *allowed)
{
    bool any = false;
    for (int i = 0; i < (hold ? parts->count : 1); i++) {
        const percept_segment *part = hold ? &parts->parts[i].segment : NULL;
        percept_box box = part ? part->box : (percept_box){0, 0, parts->width, parts->height};
        if (part && !(hold & PERCEPT_AFFORDANCE_BIT(part->label)))
            continue;
        for (size_t v = box.v; v < (size_t)box.v + box.height; v++) {
            for (size_t at = v * parts->width + box.u; at < v * parts->width + box.u + box.width; at++) {
                allowed[at] |= (!part || parts->labels[at] == part->label) && (!mask->selected || mask->selected[at]);
                any |= allowed[at];
            }
        }
    }
    return any;
}

static double hold_probability(const pick_rules *rules, size_t pixel)
{
    return rules->hold ? (rules->hold[pixel] + 1) / 256.0 : 1;
}

/* How far a point lies outside the open fingers: along the closing axis, and across it. */
static void offsets_from(const local_cloud *cloud, const finger_fit *fit, const local_point *point, double *along,
                         double *aside)
{
    *along = fabs(point->x - (fit->sides[0] + fit->sides[1]) / 2) - fit->opening / 2;
    *aside = fabs(point->y - fit->sideways) - cloud->gripper->finger_width / 2;
}

static bool is_near_avoided(const pick_rules *rules, const local_cloud *cloud, const finger_fit *fit)
{
    int suspect = 0;
    for (const local_point *point = cloud->points; rules->avoid && point < cloud->points + cloud->count; point++) {
        double along, aside;
        offsets_from(cloud, fit, point, &along, &aside);
        suspect += along < cloud->gripper->finger_thickness + KEEP_OFF && aside < KEEP_OFF &&
                   rules->avoid[point->pixel] >= SUSPECT_LEVEL;
    }
    return suspect >= MIN_SUSPECT_POINTS;
}

static double score_fit(void *context, const percept_grasp *grasp, const local_cloud *cloud, const finger_fit *fit)
{
    const pick_rules *rules = context;
    const uint8_t *labels = rules->found->affordances.labels;
    double confidence = 0, between = 0, held = 0, along, aside;
    for (const local_point *point = cloud->points; point < cloud->points + cloud->count; point++) {
        offsets_from(cloud, fit, point, &along, &aside);
        if (!point->is_flying && along < 0 && aside < 0 && point->z > MAX(fit->tips, cloud->noise)) {
            bool is_fringe = rules->hold && labels[point->pixel] == 0 && (!rules->mask || rules->mask[point->pixel]);
            between += is_fringe ? UNLABELLED_WEIGHT : 1;
            held += rules->allowed[point->pixel];
            confidence += rules->allowed[point->pixel] * hold_probability(rules, point->pixel);
        }
    }
    if (held <= MIN_HELD_SHARE * between || is_near_avoided(rules, cloud, fit))
        return 0;
    size_t centre = lround(grasp->center[1]) * cloud->frame->depth.width + lround(grasp->center[0]);
    return confidence / between * pow(hold_probability(rules, centre), 2);
}

static void count_rejection(void *context, const local_cloud *cloud, const finger_fit *fit)
{
    const pick_rules *rules = context;
    ++*(is_near_avoided(rules, cloud, fit) ? &rules->found->near_avoided : &rules->found->off_part);
}

/* The smallest listed part with the label at the grasp's centre, whose box holds that. */
static const percept_part *part_under(const percept_affordances *parts, const percept_grasp *grasp)
{
    long u = lround(grasp->center[0]), v = lround(grasp->center[1]);
    for (int i = parts->count - 1; i >= 0; i--) {
        const percept_segment *part = &parts->parts[i].segment;
        if (u >= part->box.u && u < part->box.u + part->box.width && v >= part->box.v &&
            v < part->box.v + part->box.height && parts->labels[v * parts->width + u] == part->label)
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
    TRY(percept_find_affordances(job, affordance_model, frame, &percept_affordance_defaults, parts));
    pick_rules rules = {job_zeroed(job, parts->width, parts->height), .mask = frame->mask.selected, found};
    if (!rules.allowed)
        return job_failure(job);
    found->reason = parts->has_support ? PERCEPT_PICK_NO_PART : PERCEPT_PICK_NO_SUPPORT;
    found->reason = options->object && found->instances.count == 0 ? PERCEPT_PICK_NO_OBJECT : found->reason;
    if (!parts->has_support || !allow(parts, &frame->mask, options->hold, rules.allowed))
        return PERCEPT_OK;
    TRY(sum_probabilities(job, parts, options->hold, &rules.hold));
    TRY(sum_probabilities(job, parts, options->avoid, &rules.avoid));
    percept_frame masked = *frame;
    masked.mask = (percept_mask){parts->width, parts->height, rules.allowed};
    TRY(grasp_find(job, grasp_model, &masked, &options->grasp, &(grasp_filter){score_fit, count_rejection, &rules},
                   &found->grasps));
    if (!(found->held = job_alloc(job, found->grasps.count, sizeof(const percept_part *))))
        return job_failure(job);
    for (int i = 0; i < found->grasps.count; i++)
        found->held[i] = part_under(parts, &found->grasps.grasps[i]);
    found->reason = found->grasps.count > 0 ? PERCEPT_PICK_FOUND : PERCEPT_PICK_NO_GRASP;
    return PERCEPT_OK;
}
