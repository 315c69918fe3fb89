#include "tasks/pose/ppf.h"

#include "core/job.h"
#include "core/pool.h"
#include "tasks/pose/tuning.h"

#include <string.h>

enum { FEATURES = DISTANCE_BINS * ANGLE_BINS * ANGLE_BINS * ANGLE_BINS, COSINE_STEPS = 256, MAX_PARTS = 16 };
enum { ALPHA_BINS = 32, MAX_SURFELS = 1500 }; /* a bit for each bin fits 32 bits, and an accumulator index fits 16 */

typedef struct {
    uint8_t bins[COSINE_STEPS + 1];
    double per_metre;
} feature_quantiser;

static feature_quantiser quantiser_for(double diameter)
{
    feature_quantiser quantiser = {.per_metre = DISTANCE_BINS / diameter};
    for (int i = 0; i <= COSINE_STEPS; i++)
        quantiser.bins[i] =
            (uint8_t)MIN(acos(2.0 * i / COSINE_STEPS - 1) / M_PI * (ANGLE_BINS - 1) + 0.5, ANGLE_BINS - 1);
    return quantiser;
}

static inline int angle_bin(const feature_quantiser *quantiser, double cosine)
{
    return quantiser->bins[(int)((cosine + 1) * (COSINE_STEPS / 2.0) + 0.5)];
}

/* atan2 to within a quarter of a degree, as an alpha bin. */
static inline int alpha_bin(double y, double x)
{
    double ratio = (fabs(y) - fabs(x)) / (fabs(y) + fabs(x) + 1e-30);
    double quarter = 0.5 + ratio * (0.5 + 0.1738 * (1 - fabs(ratio)));
    return (int)(copysign(1 - copysign(1 - quarter, x), y) * (ALPHA_BINS / 4.0) + ALPHA_BINS + 0.5) % ALPHA_BINS;
}

/* The quantised feature of a pair, or -1 if the pair is of no use. `frame` is at the reference point, with x along its
 * normal. */
static inline int point_pair_feature(const feature_quantiser *quantiser, const rigid *frame, const surfel *other,
                                     int *alpha)
{
    vec3 gap = vec3_subtract(other->point, frame->origin);
    double squared = vec3_dot(gap, gap) * quantiser->per_metre * quantiser->per_metre,
           normal_cosine = vec3_dot(frame->x, other->normal);
    if (squared >= DISTANCE_BINS * DISTANCE_BINS || squared < 1 || normal_cosine < MIN_PAIR_COSINE)
        return -1;
    double steps = sqrt(squared);
    vec3 along = vec3_scale(gap, quantiser->per_metre / steps);
    *alpha = alpha_bin(vec3_dot(along, frame->z), vec3_dot(along, frame->y));
    int feature = (int)steps * ANGLE_BINS + angle_bin(quantiser, vec3_dot(along, frame->x));
    return (feature * ANGLE_BINS + angle_bin(quantiser, vec3_dot(along, other->normal))) * ANGLE_BINS +
           angle_bin(quantiser, normal_cosine);
}

/* Counts each feature's distinct entries. Once the table has entries to fill, keeps a reservoir sample of them. */
static void tabulate_pairs(const ppf_table *table, uint32_t *counts, uint32_t *alphas_seen)
{
    feature_quantiser quantiser = quantiser_for(table->diameter);
    const point_cloud *cloud = &table->cloud;
    uint64_t seed = 1;
    memset(counts, 0, FEATURES * sizeof *counts);
    for (int first = 0; first < cloud->count; first++) {
        rigid frame = rigid_along(cloud->surfels[first].normal, cloud->surfels[first].point);
        memset(alphas_seen, 0, FEATURES * sizeof *alphas_seen);
        for (int second = 0, alpha; second < cloud->count; second++) {
            int feature = point_pair_feature(&quantiser, &frame, &cloud->surfels[second], &alpha);
            if (feature < 0 || alphas_seen[feature] >> alpha & 1)
                continue;
            alphas_seen[feature] |= 1U << alpha;
            uint64_t slot =
                counts[feature] < MAX_FEATURE_ENTRIES ? counts[feature] : random_next(&seed) % (counts[feature] + 1);
            counts[feature]++;
            if (table->entries && slot < MAX_FEATURE_ENTRIES)
                table->entries[table->starts[feature] + slot] = (uint16_t)(first * ALPHA_BINS + alpha);
        }
    }
}

percept_status ppf_table_build(percept_job *job, const point_cloud *surface, double diameter, memory_arena *arena,
                               ppf_table *table)
{
    *table = (ppf_table){.spacing = PPF_SPACING * diameter, .diameter = diameter};
    point_cloud cloud;
    TRY(cloud_downsample(job, surface, table->spacing, &cloud));
    while (cloud.count > MAX_SURFELS)
        TRY(cloud_downsample(job, surface, table->spacing *= 1.1, &cloud));
    table->cloud =
        (point_cloud){arena_copy(arena, cloud.surfels, cloud.count * sizeof(surfel), &job->error), cloud.count};
    table->starts = arena_zeroed(arena, FEATURES + 1, sizeof *table->starts, &job->error);
    uint32_t *counts = job_alloc(job, 2 * (size_t)FEATURES, sizeof *counts);
    if (!table->cloud.surfels || !table->starts || !counts)
        return job_failure(job);
    tabulate_pairs(table, counts, counts + FEATURES);
    for (int feature = 0; feature < FEATURES; feature++)
        table->starts[feature + 1] = table->starts[feature] + MIN(counts[feature], MAX_FEATURE_ENTRIES);
    if (!(table->entries = arena_alloc(arena, table->starts[FEATURES], sizeof *table->entries, &job->error)))
        return job_failure(job);
    tabulate_pairs(table, counts, counts + FEATURES);
    return job_check(job);
}

typedef struct {
    percept_job *job;
    const ppf_table *table;
    const point_cloud *measured;
    int references;
    uint16_t *accumulators; /* for each part */
    uint32_t *alphas_seen;  /* likewise */
    vote_peak *peaks;
} hough_voting;

static void cast_votes(const hough_voting *voting, const feature_quantiser *quantiser, const rigid *frame,
                       uint32_t *alphas_seen, uint16_t *accumulator)
{
    const ppf_table *table = voting->table;
    memset(accumulator, 0, (size_t)table->cloud.count * ALPHA_BINS * sizeof *accumulator);
    memset(alphas_seen, 0, FEATURES * sizeof *alphas_seen);
    for (int second = 0, alpha; second < voting->measured->count; second++) {
        int feature = point_pair_feature(quantiser, frame, &voting->measured->surfels[second], &alpha);
        if (feature < 0 || alphas_seen[feature] >> alpha & 1)
            continue;
        alphas_seen[feature] |= 1U << alpha;
        for (uint32_t i = table->starts[feature], end = table->starts[feature + 1]; i < end; i++)
            accumulator[(table->entries[i] & -ALPHA_BINS) | ((alpha - table->entries[i]) & (ALPHA_BINS - 1))]++;
    }
}

/* Takes the accumulator's highest peak and clears that model point's votes. Neighbouring alpha bins are summed, since
 * quantisation scatters the votes. */
static vote_peak take_peak(const ppf_table *table, const rigid *frame, uint16_t *accumulator)
{
    int best = 0, most = -1, floor = 0;
    for (int first = 0; first < table->cloud.count * ALPHA_BINS; first += ALPHA_BINS) {
        const uint16_t *votes = accumulator + first;
        uint16_t top = 0;
        for (int alpha = 0; alpha < ALPHA_BINS; alpha++)
            top = MAX(top, votes[alpha]);
        for (int alpha = 0; top > floor && alpha < ALPHA_BINS; alpha++) {
            int shared =
                2 * votes[alpha] + votes[(alpha + 1) % ALPHA_BINS] + votes[(alpha + ALPHA_BINS - 1) % ALPHA_BINS];
            best = shared > most ? first + alpha : best;
            most = MAX(most, shared);
        }
        floor = most / 4;
    }
    memset(accumulator + (best & -ALPHA_BINS), 0, ALPHA_BINS * sizeof *accumulator);
    const surfel *match = &table->cloud.surfels[best / ALPHA_BINS];
    rigid on_model = rigid_along(match->normal, match->point), from_model = rigid_inverse(&on_model);
    rigid about_normal = rigid_rotation((vec3){2 * M_PI * (best % ALPHA_BINS) / ALPHA_BINS, 0, 0}, (vec3){0}),
          on_measured = rigid_compose(frame, &about_normal);
    return (vote_peak){rigid_compose(&on_measured, &from_model), frame->origin, most};
}

static void vote_for_references(void *context, pool_part part)
{
    const hough_voting *voting = context;
    feature_quantiser quantiser = quantiser_for(voting->table->diameter);
    uint16_t *accumulator = voting->accumulators + (size_t)part.index * MAX_SURFELS * ALPHA_BINS;
    for (int64_t i = part_begin(part, voting->references);
         i < part_end(part, voting->references) && !voting->job->cancelled; i++) {
        const surfel *reference_point = &voting->measured->surfels[i * voting->measured->count / voting->references];
        rigid frame = rigid_along(reference_point->normal, reference_point->point);
        cast_votes(voting, &quantiser, &frame, voting->alphas_seen + (size_t)part.index * FEATURES, accumulator);
        for (int peak = 0; peak < PEAKS_PER_REFERENCE; peak++)
            voting->peaks[PEAKS_PER_REFERENCE * i + peak] = take_peak(voting->table, &frame, accumulator);
    }
}

percept_status ppf_vote(percept_job *job, const ppf_table *table, const point_cloud *measured, int max_references,
                        vote_peak **peaks, int *count)
{
    int parts = MIN(pool_threads(job->resources.pool), MAX_PARTS), references = MIN(measured->count, max_references);
    hough_voting voting = {job,
                           table,
                           measured,
                           references,
                           job_alloc(job, parts, sizeof(uint16_t[MAX_SURFELS * ALPHA_BINS])),
                           job_alloc(job, parts, sizeof(uint32_t[FEATURES])),
                           job_alloc(job, references, sizeof(vote_peak[PEAKS_PER_REFERENCE]))};
    if (!voting.accumulators || !voting.alphas_seen || !voting.peaks)
        return job_failure(job);
    pool_run(job->resources.pool, parts, vote_for_references, &voting);
    job_release(job, voting.accumulators);
    job_release(job, voting.alphas_seen);
    *peaks = voting.peaks;
    *count = PEAKS_PER_REFERENCE * references;
    return job_check(job);
}
