/* Point pair features (Drost, Ulrich, Navab and Ilic, "Model Globally, Match Locally"). The distance and three angles
 * between two surfels are invariant to rigid transforms. The model's pairs are tabulated by that feature. Each measured
 * pair with a given reference point then casts Hough votes for the model's pairs that share its feature. A vote names a
 * model point and an angle alpha about its normal, which together fix a pose. */
#ifndef TASKS_POSE_PPF_H
#define TASKS_POSE_PPF_H

#include "geometry/cloud.h"
#include "tasks/pose/tuning.h"

enum { PPF_FEATURES = DISTANCE_BINS * ANGLE_BINS * ANGLE_BINS * ANGLE_BINS, PPF_COSINE_STEPS = 256 };
enum {
    ALPHA_BINS = 32,
    PPF_MAX_SURFELS = 1500
}; /* a bit for each bin fits 32 bits, and an accumulator index fits 16 */

typedef struct {
    point_cloud cloud;
    int references; /* the first of its surfels; a symmetry takes each of the others to one of these */
    double spacing, diameter;
    uint8_t angle_bins[PPF_COSINE_STEPS + 1];
    uint32_t *starts;  /* of each feature's entries */
    uint16_t *entries; /* a model point and its alpha, as an index into the accumulator */
} ppf_table;

/* Samples the surface, with every surfel a reference point. The table's memory is the arena's. */
percept_status ppf_table_sample(percept_job *job, const point_cloud *surface, double diameter, memory_arena *arena,
                                ppf_table *table);
percept_status ppf_table_fill(percept_job *job, memory_arena *arena, ppf_table *table);

/* The votes of one reference point. It starts zeroed. */
typedef struct {
    rigid frame; /* at the reference point, with x along its normal */
    uint16_t votes[PPF_MAX_SURFELS * ALPHA_BINS];
    /* A feature votes once for each alpha, so it has a bit for each. Those with any are listed. */
    uint32_t alphas_seen[PPF_FEATURES];
    uint16_t features_seen[PPF_FEATURES + 1];
    int seen_count;
} ppf_accumulator;

typedef struct {
    rigid pose;
    int votes;
} vote_peak;

void ppf_begin(const ppf_table *table, const surfel *reference, ppf_accumulator *accumulator);
void ppf_cast_votes(const ppf_table *table, const surfel *const *partners, int count, ppf_accumulator *accumulator);

/* The highest so far, each for another model point. It leaves alone those that it has no votes for. */
void ppf_find_peaks(const ppf_table *table, const ppf_accumulator *accumulator, vote_peak peaks[PEAKS_PER_VOTE]);

#endif
