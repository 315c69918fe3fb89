#include "tasks/pick/rules.h"

#include "tasks/affordance/tools.h"

enum { SUSPECT_LEVEL = 64, MIN_SUSPECT_POINTS = 3 }; /* a probability of a quarter, of 255 */
static const double KEEP_OFF = 0.01;                 /* metres from the open fingers */
static const double SUSPECT_SPACING = 0.002;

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

static void allow(const percept_affordances *parts, unsigned hold, bool avoids_blades, pick_rules *rules)
{
    for (int i = 0; i < (hold ? parts->count : 1); i++) {
        const percept_segment *part = hold ? &parts->parts[i].segment : NULL;
        percept_box box = part ? part->box : (percept_box){0, 0, parts->width, parts->height};
        if (part && !(hold & PERCEPT_AFFORDANCE_BIT(part->label)))
            continue;
        for (size_t v = box.v; v < (size_t)box.v + box.height; v++) {
            for (size_t at = v * parts->width + box.u; at < v * parts->width + box.u + box.width; at++) {
                if ((part && parts->labels[at] != part->label) || (rules->mask && !rules->mask[at]))
                    continue;
                int owner = avoids_blades ? tool_number_at(parts->tools, (int)(at - v * parts->width), (int)v) : 0;
                rules->allowed[at] = !owner || !parts->tools->tools[owner - 1].has_uncertain_blade;
                rules->allows_any |= rules->allowed[at];
                rules->bars_a_tool |= !rules->allowed[at];
            }
        }
    }
}

percept_status pick_rules_create(percept_job *job, const percept_frame *frame, const percept_pick_options *options,
                                 percept_picks *found, pick_rules *rules)
{
    const percept_affordances *parts = &found->affordances;
    *rules = (pick_rules){job_zeroed(job, parts->width, parts->height), .mask = frame->mask.selected, found};
    if (!rules->allowed)
        return job_failure(job);
    if (parts->has_support)
        allow(parts, options->hold, options->avoid & PERCEPT_AFFORDANCE_BIT(LABEL_CUT), rules);
    if (!rules->allows_any)
        return PERCEPT_OK;
    TRY(sum_probabilities(job, parts, options->hold, &rules->hold));
    return sum_probabilities(job, parts, options->avoid, &rules->avoid);
}

double pick_hold_probability(const pick_rules *rules, size_t pixel)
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

/* Steel gives holes, so a blade may have no points. This counts the suspect pixels at the fingertips' level. */
static int suspects_under(const pick_rules *rules, const local_cloud *cloud, const finger_fit *fit)
{
    const depth_view *view = &cloud->scene->view;
    int columns = (int)((fit->opening / 2 + cloud->gripper->finger_thickness + KEEP_OFF) / SUSPECT_SPACING);
    int rows = (int)((cloud->gripper->finger_width / 2 + KEEP_OFF) / SUSPECT_SPACING), count = 0;
    for (int row = -rows; row <= rows; row++) {
        for (int column = -columns; column <= columns; column++) {
            vec3 point = {(fit->sides[0] + fit->sides[1]) / 2 + column * SUSPECT_SPACING,
                          fit->sideways + row * SUSPECT_SPACING, fit->tips};
            ptrdiff_t pixel = view_pixel(view, rigid_apply(&cloud->axes, point));
            count += pixel >= 0 && (!cloud->points || view->z[pixel] == 0) && rules->avoid[pixel] >= SUSPECT_LEVEL;
        }
    }
    return count;
}

bool pick_is_near_avoided(const pick_rules *rules, const local_cloud *cloud, const finger_fit *fit)
{
    if (!rules->avoid)
        return false;
    int suspect = suspects_under(rules, cloud, fit);
    for (int i = 0; i < cloud->count; i++) {
        const local_point *point = &cloud->points[i];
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
            confidence += rules->allowed[point->pixel] * pick_hold_probability(rules, point->pixel);
        }
    }
    if (held <= MIN_HELD_SHARE * between || pick_is_near_avoided(rules, cloud, fit))
        return 0;
    size_t centre = lround(grasp->center[1]) * cloud->frame->depth.width + lround(grasp->center[0]);
    return confidence / between * pow(pick_hold_probability(rules, centre), 2);
}

static void count_rejection(void *context, const local_cloud *cloud, const finger_fit *fit)
{
    const pick_rules *rules = context;
    ++*(pick_is_near_avoided(rules, cloud, fit) ? &rules->found->near_avoided : &rules->found->off_part);
}

grasp_filter pick_filter(pick_rules *rules)
{
    return (grasp_filter){score_fit, count_rejection, rules};
}

/* Samples the plane through what is held, and that of the fingertips. */
double pick_score_candidate(void *context, const grasp_planner *planner, const grasp_candidate *candidate)
{
    const pick_rules *rules = context;
    const percept_gripper *gripper = planner->gripper;
    bool is_suction = gripper->type == PERCEPT_SUCTION;
    double held_x = (is_suction ? gripper->cup_diameter : candidate->width) / 2;
    double held_y = (is_suction ? gripper->cup_diameter : gripper->finger_width) / 2, between = 0, held = 0,
           confidence = 0;
    int columns = (int)(((is_suction ? held_x : candidate->opening / 2 + gripper->finger_thickness) + KEEP_OFF) /
                        SUSPECT_SPACING);
    int rows = (int)((held_y + KEEP_OFF) / SUSPECT_SPACING), suspects = 0;
    rigid planes[] = {candidate->pose, candidate->pose};
    planes[0].origin = candidate->on_object;
    for (int i = 0; i < 2 * (2 * rows + 1); i++) {
        for (int column = -columns, row = i / 2 - rows; column <= columns; column++) {
            vec3 point = {column * SUSPECT_SPACING, row * SUSPECT_SPACING, 0};
            ptrdiff_t pixel = view_pixel(&planner->scene->view, rigid_apply(&planes[i % 2], point));
            suspects += pixel >= 0 && rules->avoid && rules->avoid[pixel] >= SUSPECT_LEVEL;
            if (pixel < 0 || i % 2 || fabs(point.x) > held_x || fabs(point.y) > held_y ||
                !planner->instances.numbers[pixel])
                continue;
            between++;
            held += rules->allowed[pixel];
            confidence += rules->allowed[pixel] * pick_hold_probability(rules, pixel);
        }
    }
    if (suspects < MIN_SUSPECT_POINTS && held > MIN_HELD_SHARE * between)
        return confidence / between;
    ++*(suspects >= MIN_SUSPECT_POINTS ? &rules->found->near_avoided : &rules->found->off_part);
    return 0;
}
