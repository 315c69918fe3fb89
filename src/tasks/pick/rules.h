/* Where a pick may hold, and what it must keep away from. */
#ifndef TASKS_PICK_RULES_H
#define TASKS_PICK_RULES_H

#include "tasks/grasp/stages.h"

#include <percept/pick.h>

static const double MIN_HELD_SHARE = 0.7;
/* Depth makes a thin handle fatter than its labels, so what has no label counts little against a hold. */
static const double UNLABELLED_WEIGHT = 0.25;

/* Pictures of the frame's size. */
typedef struct {
    uint8_t *allowed;      /* 0 or 1 */
    uint8_t *hold, *avoid; /* the probability of any such affordance, of 255; NULL for an empty set */
    const uint8_t *mask;   /* the frame's own, or NULL */
    percept_picks *found;
    bool allows_any;
    bool bars_a_tool; /* whose blade cannot be told from its handle */
} pick_rules;

/* For the affordances in `found`. Unless it allows any pixel, it has no probabilities. */
percept_status pick_rules_create(percept_job *job, const percept_frame *frame, const percept_pick_options *options,
                                 percept_picks *found, pick_rules *rules);

double pick_hold_probability(const pick_rules *rules, size_t pixel);
bool pick_is_near_avoided(const pick_rules *rules, const local_cloud *cloud, const finger_fit *fit);

/* Scores each fitted grasp by the pixels between its fingers. */
grasp_filter pick_filter(pick_rules *rules);
/* Likewise for the search's candidates. Its context is the rules. */
candidate_filter pick_score_candidate;

/* flat.c. Adds grasps on the tools that have none, and lie too flat for depth to show their shape. */
percept_status pick_flat_tools(grasp_planner *planner, const pick_rules *rules);

#endif
