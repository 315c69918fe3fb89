#include "tasks/pose/ppf.h"

#include "core/job.h"

#include <string.h>

static inline int angle_bin(const ppf_table *table, double cosine)
{
    return table->angle_bins[(int)((cosine + 1) * (PPF_COSINE_STEPS / 2.0) + 0.5)];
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
static inline int point_pair_feature(const ppf_table *table, const rigid *frame, const surfel *other, int *alpha)
{
    vec3 gap = vec3_subtract(other->point, frame->origin);
    double per_metre = DISTANCE_BINS / table->diameter, squared = vec3_dot(gap, gap) * per_metre * per_metre,
           normal_cosine = vec3_dot(frame->x, other->normal);
    if (squared >= DISTANCE_BINS * DISTANCE_BINS || squared < 1 || normal_cosine < MIN_PAIR_COSINE)
        return -1;
    double steps = sqrt(squared);
    vec3 along = vec3_scale(gap, per_metre / steps);
    *alpha = alpha_bin(vec3_dot(along, frame->z), vec3_dot(along, frame->y));
    int feature = (int)steps * ANGLE_BINS + angle_bin(table, vec3_dot(along, frame->x));
    return (feature * ANGLE_BINS + angle_bin(table, vec3_dot(along, other->normal))) * ANGLE_BINS +
           angle_bin(table, normal_cosine);
}

/* Counts each feature's distinct entries. Once the table has entries to fill, keeps a reservoir sample of them. */
static void tabulate_pairs(const ppf_table *table, uint32_t *counts, uint32_t *alphas_seen)
{
    const point_cloud *cloud = &table->cloud;
    uint64_t seed = 1;
    memset(counts, 0, PPF_FEATURES * sizeof *counts);
    for (int first = 0; first < table->references; first++) {
        rigid frame = rigid_along(cloud->surfels[first].normal, cloud->surfels[first].point);
        memset(alphas_seen, 0, PPF_FEATURES * sizeof *alphas_seen);
        for (int second = 0, alpha; second < cloud->count; second++) {
            int feature = point_pair_feature(table, &frame, &cloud->surfels[second], &alpha);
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

percept_status ppf_table_sample(percept_job *job, const point_cloud *surface, double diameter, memory_arena *arena,
                                ppf_table *table)
{
    *table = (ppf_table){.spacing = PPF_SPACING * diameter, .diameter = diameter};
    for (int i = 0; i <= PPF_COSINE_STEPS; i++)
        table->angle_bins[i] =
            (uint8_t)MIN(acos(2.0 * i / PPF_COSINE_STEPS - 1) / M_PI * (ANGLE_BINS - 1) + 0.5, ANGLE_BINS - 1);
    point_cloud cloud;
    TRY(cloud_downsample(job, surface, table->spacing, &cloud));
    while (cloud.count > PPF_MAX_SURFELS)
        TRY(cloud_downsample(job, surface, table->spacing *= 1.1, &cloud));
    table->cloud =
        (point_cloud){arena_copy(arena, cloud.surfels, cloud.count * sizeof(surfel), &job->error), cloud.count};
    table->references = cloud.count;
    return table->cloud.surfels ? PERCEPT_OK : job_failure(job);
}

percept_status ppf_table_fill(percept_job *job, memory_arena *arena, ppf_table *table)
{
    table->starts = arena_zeroed(arena, PPF_FEATURES + 1, sizeof *table->starts, &job->error);
    uint32_t *counts = job_alloc(job, 2 * (size_t)PPF_FEATURES, sizeof *counts);
    if (!table->starts || !counts)
        return job_failure(job);
    tabulate_pairs(table, counts, counts + PPF_FEATURES);
    for (int feature = 0; feature < PPF_FEATURES; feature++)
        table->starts[feature + 1] = table->starts[feature] + MIN(counts[feature], MAX_FEATURE_ENTRIES);
    if (!(table->entries = arena_alloc(arena, table->starts[PPF_FEATURES], sizeof *table->entries, &job->error)))
        return job_failure(job);
    tabulate_pairs(table, counts, counts + PPF_FEATURES);
    return job_check(job);
}

void ppf_begin(const ppf_table *table, const surfel *reference, ppf_accumulator *accumulator)
{
    accumulator->frame = rigid_along(reference->normal, reference->point);
    accumulator->turn++;
    memset(accumulator->votes, 0, (size_t)table->references * ALPHA_BINS * sizeof *accumulator->votes);
}

void ppf_cast_votes(const ppf_table *table, const surfel *const *partners, int count, ppf_accumulator *accumulator)
{
    const rigid frame = accumulator->frame;
    const uint16_t *entries = table->entries;
    for (int second = 0, alpha; second < count; second++) {
        int feature = point_pair_feature(table, &frame, partners[second], &alpha);
        if (feature < 0)
            continue;
        uint32_t alphas = accumulator->seen[feature].turn == accumulator->turn ? accumulator->seen[feature].alphas : 0;
        if (alphas >> alpha & 1)
            continue;
        accumulator->seen[feature].alphas = alphas | 1U << alpha;
        accumulator->seen[feature].turn = accumulator->turn;
        for (uint32_t i = table->starts[feature], end = table->starts[feature + 1]; i < end; i++)
            accumulator->votes[(entries[i] & -ALPHA_BINS) | ((alpha - entries[i]) & (ALPHA_BINS - 1))]++;
    }
}

/* Neighbouring alpha bins are summed, since quantisation scatters the votes. */
static inline int16_t smoothed_votes(const uint16_t *votes, int alpha)
{
    return (int16_t)(2 * votes[alpha] + votes[(alpha + 1) % ALPHA_BINS] + votes[(alpha + ALPHA_BINS - 1) % ALPHA_BINS]);
}

static vote_peak peak_at(const ppf_table *table, const ppf_accumulator *accumulator, int point)
{
    const uint16_t *votes = accumulator->votes + (ptrdiff_t)point * ALPHA_BINS;
    int best = 0;
    for (int alpha = 1; alpha < ALPHA_BINS; alpha++)
        best = smoothed_votes(votes, alpha) > smoothed_votes(votes, best) ? alpha : best;
    const surfel *match = &table->cloud.surfels[point];
    rigid on_model = rigid_along(match->normal, match->point), from_model = rigid_inverse(&on_model);
    rigid about_normal = rigid_rotation((vec3){2 * M_PI * best / ALPHA_BINS, 0, 0}, (vec3){0}),
          on_measured = rigid_compose(&accumulator->frame, &about_normal);
    return (vote_peak){rigid_compose(&on_measured, &from_model), smoothed_votes(votes, best)};
}

void ppf_find_peaks(const ppf_table *table, const ppf_accumulator *accumulator, vote_peak peaks[PEAKS_PER_VOTE])
{
    int points[PEAKS_PER_VOTE] = {0}, most[PEAKS_PER_VOTE] = {0};
    for (int point = 0; point < table->references; point++) {
        const uint16_t *votes = accumulator->votes + (ptrdiff_t)point * ALPHA_BINS;
        int16_t top = 0;
        for (int alpha = 0; alpha < ALPHA_BINS; alpha++)
            top = MAX(top, (int16_t)votes[alpha]);
        if (3 * top <= most[PEAKS_PER_VOTE - 1])
            continue;
        top = MAX(smoothed_votes(votes, 0), smoothed_votes(votes, ALPHA_BINS - 1));
        for (int alpha = 1; alpha < ALPHA_BINS - 1; alpha++)
            top = MAX(top, (int16_t)(2 * votes[alpha] + votes[alpha + 1] + votes[alpha - 1]));
        for (int place = PEAKS_PER_VOTE - 1; place >= 0 && top > most[place]; place--) {
            if (place + 1 < PEAKS_PER_VOTE) {
                most[place + 1] = most[place];
                points[place + 1] = points[place];
            }
            most[place] = top;
            points[place] = point;
        }
    }
    for (int i = 0; i < PEAKS_PER_VOTE && most[i] > 0; i++)
        peaks[i] = peak_at(table, accumulator, points[i]);
}
