#include "tasks/pose/pairs.h"

#include "core/job.h"
#include "core/pool.h"

#include <string.h>

enum { DISTANCE_BINS = 20, ANGLE_BINS = 12, FEATURES = DISTANCE_BINS * ANGLE_BINS * ANGLE_BINS * ANGLE_BINS };
enum { TURNS = 32, MAX_SURFELS = 1500, COSINE_STEPS = 256, PEAKS = 2, MAX_PARTS = 16 };
/* Pairs on a flat face all look alike. Keeping only some saves time, and lets the telling pairs be heard. */
enum { MAX_ENTRIES = 96 };
static const double SPACING = 1 / 18.0; /* diameters */
static const double MIN_FACING = -0.75; /* no camera sees both of two surfels that face farther apart */

typedef struct {
    uint8_t bins[COSINE_STEPS + 1];
    double per_metre;
} feature_scale;

static feature_scale scale_for(double diameter)
{
    feature_scale scale = {.per_metre = DISTANCE_BINS / diameter};
    for (int i = 0; i <= COSINE_STEPS; i++)
        scale.bins[i] = (uint8_t)MIN(acos(2.0 * i / COSINE_STEPS - 1) / M_PI * (ANGLE_BINS - 1) + 0.5, ANGLE_BINS - 1);
    return scale;
}

static inline int angle_bin(const feature_scale *scale, double cosine)
{
    return scale->bins[(int)((cosine + 1) * (COSINE_STEPS / 2.0) + 0.5)];
}

/* Within a quarter of a degree of atan2, in steps of a turn. */
static inline int turn_bin(double y, double x)
{
    double ratio = (fabs(y) - fabs(x)) / (fabs(y) + fabs(x) + 1e-30);
    double quarter = 0.5 + ratio * (0.5 + 0.1738 * (1 - fabs(ratio)));
    return (int)(copysign(1 - copysign(1 - quarter, x), y) * (TURNS / 4.0) + TURNS + 0.5) % TURNS;
}

/* `frame` stands on the first surfel, with x along its normal. -1 for a pair that is of no use. */
static inline int feature_of(const feature_scale *scale, const rigid *frame, const surfel *other, int *turn)
{
    vec3 gap = vec3_subtract(other->point, frame->origin);
    double squared = vec3_dot(gap, gap) * scale->per_metre * scale->per_metre,
           facing = vec3_dot(frame->x, other->normal);
    if (squared >= DISTANCE_BINS * DISTANCE_BINS || squared < 1 || facing < MIN_FACING)
        return -1;
    double steps = sqrt(squared);
    vec3 along = vec3_scale(gap, scale->per_metre / steps);
    *turn = turn_bin(vec3_dot(along, frame->z), vec3_dot(along, frame->y));
    int feature = (int)steps * ANGLE_BINS + angle_bin(scale, vec3_dot(along, frame->x));
    return (feature * ANGLE_BINS + angle_bin(scale, vec3_dot(along, other->normal))) * ANGLE_BINS +
           angle_bin(scale, facing);
}

/* Counts each feature's distinct entries. With a table to fill, keeps a fair sample of them. */
static void enter_pairs(const pair_table *table, uint32_t *met, uint32_t *turns_seen)
{
    feature_scale scale = scale_for(table->diameter);
    const point_cloud *cloud = &table->cloud;
    uint64_t seed = 1;
    memset(met, 0, FEATURES * sizeof *met);
    for (int first = 0; first < cloud->count; first++) {
        rigid frame = rigid_along(cloud->surfels[first].normal, cloud->surfels[first].point);
        memset(turns_seen, 0, FEATURES * sizeof *turns_seen);
        for (int second = 0, turn; second < cloud->count; second++) {
            int feature = feature_of(&scale, &frame, &cloud->surfels[second], &turn);
            if (feature < 0 || turns_seen[feature] >> turn & 1)
                continue;
            turns_seen[feature] |= 1U << turn;
            uint64_t place = met[feature] < MAX_ENTRIES ? met[feature] : random_next(&seed) % (met[feature] + 1);
            met[feature]++;
            if (table->entries && place < MAX_ENTRIES)
                table->entries[table->starts[feature] + place] = (uint16_t)(first * TURNS + turn);
        }
    }
}

percept_status pair_table_build(percept_job *job, const point_cloud *surface, double diameter, memory_arena *arena,
                                pair_table *table)
{
    *table = (pair_table){.spacing = SPACING * diameter, .diameter = diameter};
    point_cloud cloud;
    TRY(cloud_downsample(job, surface, table->spacing, &cloud));
    while (cloud.count > MAX_SURFELS)
        TRY(cloud_downsample(job, surface, table->spacing *= 1.1, &cloud));
    table->cloud =
        (point_cloud){arena_copy(arena, cloud.surfels, cloud.count * sizeof(surfel), &job->error), cloud.count};
    table->starts = arena_zeroed(arena, FEATURES + 1, sizeof *table->starts, &job->error);
    uint32_t *met = job_alloc(job, 2 * (size_t)FEATURES, sizeof *met);
    if (!table->cloud.surfels || !table->starts || !met)
        return job_failure(job);
    enter_pairs(table, met, met + FEATURES);
    for (int feature = 0; feature < FEATURES; feature++)
        table->starts[feature + 1] = table->starts[feature] + MIN(met[feature], MAX_ENTRIES);
    if (!(table->entries = arena_alloc(arena, table->starts[FEATURES], sizeof *table->entries, &job->error)))
        return job_failure(job);
    enter_pairs(table, met, met + FEATURES);
    return job_check(job);
}

typedef struct {
    percept_job *job;
    const pair_table *table;
    const point_cloud *scene;
    int anchors;
    uint16_t *ballots;    /* for each part */
    uint32_t *turns_seen; /* likewise */
    pose_guess *guesses;
} election;

static void cast_votes(const election *vote, const feature_scale *scale, const rigid *frame, uint32_t *turns_seen,
                       uint16_t *ballot)
{
    const pair_table *table = vote->table;
    memset(ballot, 0, (size_t)table->cloud.count * TURNS * sizeof *ballot);
    memset(turns_seen, 0, FEATURES * sizeof *turns_seen);
    for (int second = 0, turn; second < vote->scene->count; second++) {
        int feature = feature_of(scale, frame, &vote->scene->surfels[second], &turn);
        if (feature < 0 || turns_seen[feature] >> turn & 1)
            continue;
        turns_seen[feature] |= 1U << turn;
        for (uint32_t i = table->starts[feature], end = table->starts[feature + 1]; i < end; i++)
            ballot[(table->entries[i] & -TURNS) | ((turn - table->entries[i]) & (TURNS - 1))]++;
    }
}

/* A turn shares its votes with those beside it, since rounding scatters them. Clears the winning surfel's. */
static pose_guess take_peak(const pair_table *table, const rigid *frame, uint16_t *ballot)
{
    int best = 0, most = -1, floor = 0;
    for (int first = 0; first < table->cloud.count * TURNS; first += TURNS) {
        const uint16_t *votes = ballot + first;
        uint16_t top = 0;
        for (int turn = 0; turn < TURNS; turn++)
            top = MAX(top, votes[turn]);
        for (int turn = 0; top > floor && turn < TURNS; turn++) {
            int shared = 2 * votes[turn] + votes[(turn + 1) % TURNS] + votes[(turn + TURNS - 1) % TURNS];
            best = shared > most ? first + turn : best;
            most = MAX(most, shared);
        }
        floor = most / 4;
    }
    memset(ballot + (best & -TURNS), 0, TURNS * sizeof *ballot);
    const surfel *match = &table->cloud.surfels[best / TURNS];
    rigid on_model = rigid_along(match->normal, match->point), from_model = rigid_inverse(&on_model);
    rigid spin = rigid_rotation((vec3){2 * M_PI * (best % TURNS) / TURNS, 0, 0}, (vec3){0}),
          on_scene = rigid_compose(frame, &spin);
    return (pose_guess){rigid_compose(&on_scene, &from_model), frame->origin, most};
}

static void hold_election(void *context, pool_part part)
{
    const election *vote = context;
    feature_scale scale = scale_for(vote->table->diameter);
    uint16_t *ballot = vote->ballots + (size_t)part.index * MAX_SURFELS * TURNS;
    for (int64_t i = part_begin(part, vote->anchors); i < part_end(part, vote->anchors) && !vote->job->cancelled; i++) {
        const surfel *anchor = &vote->scene->surfels[i * vote->scene->count / vote->anchors];
        rigid frame = rigid_along(anchor->normal, anchor->point);
        cast_votes(vote, &scale, &frame, vote->turns_seen + (size_t)part.index * FEATURES, ballot);
        for (int peak = 0; peak < PEAKS; peak++)
            vote->guesses[PEAKS * i + peak] = take_peak(vote->table, &frame, ballot);
    }
}

percept_status pairs_vote(percept_job *job, const pair_table *table, const point_cloud *scene, int max_anchors,
                          pose_guess **guesses, int *count)
{
    int parts = MIN(pool_threads(job->resources.pool), MAX_PARTS), anchors = MIN(scene->count, max_anchors);
    election vote = {job,
                     table,
                     scene,
                     anchors,
                     job_alloc(job, parts, sizeof(uint16_t[MAX_SURFELS * TURNS])),
                     job_alloc(job, parts, sizeof(uint32_t[FEATURES])),
                     job_alloc(job, anchors, sizeof(pose_guess[PEAKS]))};
    if (!vote.ballots || !vote.turns_seen || !vote.guesses)
        return job_failure(job);
    pool_run(job->resources.pool, parts, hold_election, &vote);
    job_release(job, vote.ballots);
    job_release(job, vote.turns_seen);
    *guesses = vote.guesses;
    *count = PEAKS * anchors;
    return job_check(job);
}
