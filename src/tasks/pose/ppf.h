/* Point pair features (Drost, Ulrich, Navab and Ilic, "Model Globally, Match Locally"). The distance and three angles
 * between two surfels are invariant to rigid transforms. The model's pairs are tabulated by that feature. Each measured
 * pair with a given reference point then casts Hough votes for the model's pairs that share its feature. A vote names a
 * model point and an angle alpha about its normal, which together fix a pose. */
#ifndef TASKS_POSE_PPF_H
#define TASKS_POSE_PPF_H

#include "geometry/cloud.h"

typedef struct {
    point_cloud cloud;
    double spacing, diameter;
    uint32_t *starts;  /* of each feature's entries */
    uint16_t *entries; /* a model point and its alpha, as an index into the accumulator */
} ppf_table;

/* The table's memory is the arena's. */
percept_status ppf_table_build(percept_job *job, const point_cloud *surface, double diameter, memory_arena *arena,
                               ppf_table *table);

typedef struct {
    rigid pose;
    vec3 reference_point; /* the measured point whose accumulator had this peak */
    double score;
} vote_peak;

/* Hough voting: gives the highest peaks for each of up to `max_references` measured surfels, scored by their votes. */
percept_status ppf_vote(percept_job *job, const ppf_table *table, const point_cloud *measured, int max_references,
                        vote_peak **peaks, int *count);

#endif
