#include "tasks/pose/ppf.h"

#include "core/job.h"
#include "geometry/float_vector.h"

#include <string.h>

enum { BATCH = 64, ENTRY_RUN = 32 }; /* pairs that are described at once, and entries that are read at once */
_Static_assert(PPF_FEATURES <= UINT16_MAX, "features_seen has 16 bits");

/* The pairs of one reference point that are of use. */
typedef struct {
    int count, features[BATCH], alphas[BATCH];
} pair_batch;

INLINE int cosine_step(float cosine)
{
    return (int)(cosine * (PPF_COSINE_STEPS / 2.0F) + (PPF_COSINE_STEPS / 2.0F + 0.5F));
}

/* atan2 to within a quarter of a degree, as an alpha bin. */
INLINE int alpha_bin(float y, float x)
{
    float ratio = (fabsf(y) - fabsf(x)) / (fabsf(y) + fabsf(x) + 1e-30F);
    float quarter = 0.5F + ratio * (0.5F + 0.1738F * (1 - fabsf(ratio)));
    return (int)(copysignf(1 - copysignf(1 - quarter, x), y) * (ALPHA_BINS / 4.0F) + ALPHA_BINS + 0.5F) &
           (ALPHA_BINS - 1);
}

/* Quantises the features of up to BATCH pairs. `frame` is at the reference point, with x along its normal. */
VECTORISED static void describe_pairs(const ppf_table *table, const rigid *frame, const surfel *const *others,
                                      int count, pair_batch *pairs)
{
    float gaps[3][BATCH], normals[3][BATCH], per_metre = (float)(DISTANCE_BINS / table->diameter);
    for (int i = 0; i < count; i++) {
        VEC3F_STORE(gaps, i, vec3_narrow(vec3_subtract(others[i]->point, frame->origin)));
        VEC3F_STORE(normals, i, vec3_narrow(others[i]->normal));
    }
    const rigidf axes = rigid_narrow(frame);
    int is_useful[BATCH], distances[BATCH], cosines[3][BATCH], alphas[BATCH], kept = 0;
    for (int i = 0; i < count; i++) {
        vec3f gap = VEC3F_AT(gaps, i), normal = VEC3F_AT(normals, i);
        float length = sqrtf(vec3f_dot(gap, gap) + 1e-30F), steps = length * per_metre,
              normal_cosine = vec3f_dot(axes.x, normal);
        vec3f along = vec3f_scale(gap, 1 / length);
        is_useful[i] = (steps >= 1) & (steps < DISTANCE_BINS) & (normal_cosine >= (float)MIN_PAIR_COSINE);
        distances[i] = (int)MIN(steps, DISTANCE_BINS);
        cosines[0][i] = cosine_step(vec3f_dot(along, axes.x));
        cosines[1][i] = cosine_step(vec3f_dot(along, normal));
        cosines[2][i] = cosine_step(normal_cosine);
        alphas[i] = alpha_bin(vec3f_dot(along, axes.z), vec3f_dot(along, axes.y));
    }
    for (int i = 0; i < count; i++) {
        int feature = distances[i];
        for (int k = 0; k < 3; k++)
            feature = feature * ANGLE_BINS + table->angle_bins[cosines[k][i] & -is_useful[i]];
        pairs->features[kept] = feature;
        pairs->alphas[kept] = alphas[i];
        kept += is_useful[i];
    }
    pairs->count = kept;
}

/* Leaves the pairs whose feature and alpha are new to the reference point. */
static void find_new_pairs(const ppf_table *table, const surfel *const *others, int count, ppf_accumulator *accumulator,
                           pair_batch *pairs)
{
    describe_pairs(table, &accumulator->frame, others, MIN(count, BATCH), pairs);
    int kept = 0, seen = accumulator->seen_count;
    for (int i = 0, described = pairs->count; i < described; i++) {
        int feature = pairs->features[kept] = pairs->features[i], alpha = pairs->alphas[kept] = pairs->alphas[i];
        uint32_t alphas = accumulator->alphas_seen[feature];
        __builtin_prefetch(&table->starts[feature]);
        accumulator->alphas_seen[feature] = alphas | 1U << alpha;
        accumulator->features_seen[seen] = (uint16_t)feature;
        seen += alphas == 0;
        kept += !(alphas >> alpha & 1);
    }
    pairs->count = kept;
    accumulator->seen_count = seen;
}

/* Counts each feature's distinct entries. Once the table has entries to fill, keeps a reservoir sample of them. */
static void tabulate_pairs(const ppf_table *table, uint32_t *counts, ppf_accumulator *accumulator)
{
    const point_cloud *cloud = &table->cloud;
    const surfel *others[PPF_MAX_SURFELS];
    for (int i = 0; i < cloud->count; i++)
        others[i] = &cloud->surfels[i];
    uint64_t seed = 1;
    memset(counts, 0, PPF_FEATURES * sizeof *counts);
    for (int first = 0; first < table->references; first++) {
        ppf_begin(table, &cloud->surfels[first], accumulator);
        for (int second = 0; second < cloud->count; second += BATCH) {
            pair_batch pairs = {0};
            find_new_pairs(table, others + second, cloud->count - second, accumulator, &pairs);
            for (int i = 0; i < pairs.count; i++) {
                uint32_t known = counts[pairs.features[i]]++;
                uint64_t slot =
                    known < MAX_FEATURE_ENTRIES || !table->entries ? known : random_next(&seed) % (known + 1);
                if (table->entries && slot < MAX_FEATURE_ENTRIES)
                    table->entries[table->starts[pairs.features[i]] + slot] =
                        (uint16_t)(first * ALPHA_BINS + pairs.alphas[i]);
            }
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
    uint32_t *counts = job_alloc(job, PPF_FEATURES, sizeof *counts);
    ppf_accumulator *accumulator = job_zeroed(job, 1, sizeof *accumulator);
    if (!table->starts || !counts || !accumulator)
        return job_failure(job);
    tabulate_pairs(table, counts, accumulator);
    for (int feature = 0; feature < PPF_FEATURES; feature++)
        table->starts[feature + 1] = table->starts[feature] + MIN(counts[feature], MAX_FEATURE_ENTRIES);
    if (!(table->entries =
              arena_zeroed(arena, table->starts[PPF_FEATURES] + ENTRY_RUN, sizeof *table->entries, &job->error)))
        return job_failure(job);
    tabulate_pairs(table, counts, accumulator);
    return job_check(job);
}

void ppf_begin(const ppf_table *table, const surfel *reference, ppf_accumulator *accumulator)
{
    accumulator->frame = rigid_along(reference->normal, reference->point);
    for (int i = 0; i < accumulator->seen_count; i++)
        accumulator->alphas_seen[accumulator->features_seen[i]] = 0;
    accumulator->seen_count = 0;
    memset(accumulator->votes, 0, (size_t)table->references * ALPHA_BINS * sizeof *accumulator->votes);
}

/* The votes are listed first, in whole runs that the next pair's overwrite, so that one long loop can count them. */
VECTORISED void ppf_cast_votes(const ppf_table *table, const surfel *const *partners, int count,
                               ppf_accumulator *accumulator)
{
    typedef uint16_t half_run __attribute__((vector_size(ENTRY_RUN)));
    uint16_t votes[BATCH * MAX_FEATURE_ENTRIES + ENTRY_RUN];
    for (int first = 0; first < count; first += BATCH) {
        pair_batch pairs = {0};
        find_new_pairs(table, partners + first, count - first, accumulator, &pairs);
        for (int i = 0; i < pairs.count; i++)
            __builtin_prefetch(table->entries + table->starts[pairs.features[i]]);
        size_t listed = 0;
        for (int i = 0; i < pairs.count; i++) {
            size_t start = table->starts[pairs.features[i]], entries = table->starts[pairs.features[i] + 1] - start,
                   k = 0;
            do {
                for (int half = 0; half < 2; half++, k += ENTRY_RUN / 2) {
                    half_run run;
                    memcpy(&run, table->entries + start + k, sizeof run);
                    run = (run & (uint16_t)-ALPHA_BINS) | (((uint16_t)pairs.alphas[i] - run) & (ALPHA_BINS - 1));
                    memcpy(votes + listed + k, &run, sizeof run);
                }
            } while (k < entries);
            listed += entries;
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < listed; i++)
            accumulator->votes[votes[i]]++;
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

VECTORISED void ppf_find_peaks(const ppf_table *table, const ppf_accumulator *accumulator,
                               vote_peak peaks[PEAKS_PER_VOTE])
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
