/* From evidence to a verdict. Every check must pass for `clear`. */
#include "tasks/collision/model.h"

#include "core/job.h"

#include <math.h>

const percept_collision_options percept_collision_defaults = {
    NAN, {PERCEPT_COLLISION_DEFAULT_MIN_RANGE, PERCEPT_COLLISION_DEFAULT_MAX_RANGE}, NAN};

const char *percept_verdict_name(percept_verdict verdict)
{
    return (const char *[]){"unknown", "collision", "clear"}[verdict];
}

const char *percept_collision_reason_name(percept_collision_reason reason)
{
#define REASON_NAME(constant, name) name,
    return (const char *[]){PERCEPT_COLLISION_REASONS(REASON_NAME)}[reason];
}

static bool is_low(const percept_collision_model *model, const collision_evidence *evidence, image_statistic statistic)
{
    return !(evidence->statistics[statistic] >= model->in_distribution[statistic][0]);
}

/* Why this image allows no verdict, or PERCEPT_COLLISION_ROOM if it allows one. */
static percept_collision_reason check_image(const percept_collision_model *model, const collision_evidence *evidence)
{
    if (is_low(model, evidence, STATISTIC_BRIGHTNESS))
        return PERCEPT_COLLISION_DARK;
    if (is_low(model, evidence, STATISTIC_SHARPNESS))
        return PERCEPT_COLLISION_BLURRED;
    if (is_low(model, evidence, STATISTIC_WORKPIECE) || evidence->outlines->carried.count == 0)
        return PERCEPT_COLLISION_NO_WORKPIECE;
    if (!evidence->is_measured)
        return PERCEPT_COLLISION_NO_DOOR;
    for (image_statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        if (is_low(model, evidence, statistic) ||
            evidence->statistics[statistic] > model->in_distribution[statistic][1])
            return PERCEPT_COLLISION_UNFAMILIAR;
    }
    return PERCEPT_COLLISION_ROOM;
}

static void decide(const percept_collision_model *model, const collision_evidence *evidence, percept_collision *found)
{
    const aperture_view *view = &evidence->outlines->view;
    found->passage = evidence->outlines;
    const aperture_gap *gap =
        evidence->obstacle_gap.distance < evidence->gap.distance ? &evidence->obstacle_gap : &evidence->gap;
    found->clearance = gap->distance * view->unit;
    found->probability = classifier_run(model->weights, evidence->features, false, NULL);
    view_pixel(view, gap->carried, found->gap[0]);
    view_pixel(view, gap->edge, found->gap[1]);
    /* A picture does not tell how far away an obstacle is, so it is never sure to be hit. */
    if (evidence->gap.distance > 0 &&
        (evidence->is_obstructed || evidence->obstacle_gap.distance * view->unit < found->margin)) {
        found->reason = PERCEPT_COLLISION_OBSTRUCTED;
        return;
    }
    bool looks_clear = found->probability < MAX_CLEAR_PROBABILITY,
         has_room = found->clearance >= found->margin && found->clearance > 0;
    if (looks_clear ? found->clearance <= 0 : has_room)
        found->reason = PERCEPT_COLLISION_DISAGREEMENT;
    else if (!has_room)
        found->reason = found->clearance <= 0 ? PERCEPT_COLLISION_OVERLAP : PERCEPT_COLLISION_WITHIN_MARGIN;
    else if (!((evidence->occluded_gap - OCCLUSION_ALLOWANCE) * view->unit >= found->margin))
        found->reason = PERCEPT_COLLISION_EDGE_HIDDEN;
    else if (!(evidence->conservative_gap > 0))
        found->reason = PERCEPT_COLLISION_EDGE_DOUBTFUL;
    if (found->reason == PERCEPT_COLLISION_ROOM)
        found->verdict = PERCEPT_VERDICT_CLEAR;
    else if (!has_room && !looks_clear)
        found->verdict = PERCEPT_VERDICT_COLLISION;
}

percept_status percept_check_collision(percept_job *job, const percept_collision_model *model,
                                       const percept_frame *frame, const percept_collision_options *options,
                                       percept_collision *found)
{
    const double *window = options->range_window;
    *found =
        (percept_collision){.margin = isnan(options->margin) ? model->margin * frame->image.width : options->margin,
                            .clearance = NAN,
                            .probability = NAN};
    if (!(window[0] >= 0 && window[0] < window[1] && window[1] <= PERCEPT_COLLISION_MAX_RANGE))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "range_window: expected min,max in metres, from 0 to %d",
                        PERCEPT_COLLISION_MAX_RANGE);
    if (found->margin < 0)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "margin: it cannot be negative");
    bool in_position = options->range >= window[0] && options->range <= window[1];
    collision_evidence evidence;
    TRY(evidence_gather(job, model, frame, in_position ? options->range : NAN, &evidence));
    found->labels = evidence.labels;
    found->reason = isnan(options->range) ? PERCEPT_COLLISION_RANGE_MISSING
                    : in_position         ? check_image(model, &evidence)
                                          : PERCEPT_COLLISION_RANGE_OUTSIDE;
    if (found->reason == PERCEPT_COLLISION_ROOM)
        decide(model, &evidence, found);
    return PERCEPT_OK;
}
