/* Point pair features (Drost, Ulrich, Navab and Ilic). Two surfels' distance and three angles do not change when they
 * move together. So each pair in the scene votes for the model's pairs that look like it, and a vote names a surfel of
 * the model and a turn about its normal, which is a whole pose. */
#ifndef TASKS_POSE_PAIRS_H
#define TASKS_POSE_PAIRS_H

#include "geometry/cloud.h"

typedef struct {
    point_cloud cloud;
    double spacing, diameter;
    uint32_t *starts;  /* of each feature's entries */
    uint16_t *entries; /* a surfel's number and a turn, as a place in the ballot */
} pair_table;

/* The table's memory is the arena's. */
percept_status pair_table_build(percept_job *job, const point_cloud *surface, double diameter, memory_arena *arena,
                                pair_table *table);

typedef struct {
    rigid pose;
    vec3 anchor; /* the scene's point that voted for it */
    double merit;
} pose_guess;

/* Gives the best few poses for each of up to `max_anchors` of the scene's surfels, with votes as their merit. */
percept_status pairs_vote(percept_job *job, const pair_table *table, const point_cloud *scene, int max_anchors,
                          pose_guess **guesses, int *count);

#endif
