#include "tasks/place/local/keypoint_matching.h"

#include "tasks/place/tuning.h"

#include <math.h>

enum { BATCH = 96 }; /* rows whose cosines stay in the cache */

percept_status keypoint_matcher_create(percept_job *job, const nn_kernels *kernels, const keypoint_set *query,
                                       keypoint_matcher *matcher)
{
    *matcher = (keypoint_matcher){kernels, *query, job_alloc(job, query->count + 1, sizeof *matcher->rows),
                                  job_alloc(job, packed_floats(kernels, SIFT_DIMENSIONS, query->count), sizeof(float))};
    if (!matcher->rows || !matcher->packed)
        return job_failure(job);
    sift_unpack(query->descriptors, query->count, matcher->rows);
    pack_panels(kernels, matcher->rows[0], 1, SIFT_DIMENSIONS, SIFT_DIMENSIONS, query->count, matcher->packed);
    return PERCEPT_OK;
}

local_match keypoints_pair(const keypoint_set *query, int query_feature, const keypoint_set *keyframe,
                           int keyframe_feature)
{
    const keypoint *a = &query->points[query_feature], *b = &keyframe->points[keyframe_feature];
    return (local_match){point_from_shares(query->extent, a->u, a->v), point_from_shares(keyframe->extent, b->u, b->v),
                         b->scale / a->scale * cexpf((b->angle - a->angle) * I), query_feature,
                         .keyframe_feature = keyframe_feature};
}

typedef struct {
    const keypoint_matcher *matcher;
    const keypoint_set *keyframe;
    float rows[BATCH][SIFT_DIMENSIONS];
    float cosines[BATCH * SIFT_MAX_KEYPOINTS];
    float best_of_query[SIFT_MAX_KEYPOINTS], best_of_keyframe[SIFT_MAX_KEYPOINTS];
} workspace;

static void match_batch(workspace *work, int first, int count, match_list *matches)
{
    const keypoint_matcher *matcher = work->matcher;
    const nn_kernels *kernels = matcher->kernels;
    int columns = matcher->keypoints.count, nearest[SIFT_MAX_KEYPOINTS];
    sift_unpack(work->keyframe->descriptors + first, count, work->rows);
    multiply_packed(kernels, work->rows[0], matcher->packed, count, SIFT_DIMENSIONS, columns, work->cosines);
    for (int i = 0; i < count; i++) {
        float *row = work->cosines + i * columns, best = kernels->reduce(NN_MAX, row, columns);
        kernels->binary(NN_MAX, work->best_of_query, 1, row, 1, work->best_of_query, columns);
        work->best_of_keyframe[first + i] = best;
        if (kernels->find_above(row, columns, 1 - (1 - best) / (KEYPOINT_RATIO * KEYPOINT_RATIO) - 1e-4F, nearest) == 1)
            matches->items[matches->count++] =
                keypoints_pair(&matcher->keypoints, nearest[0], work->keyframe, first + i);
    }
}

static void compare_with_mirror(workspace *work, local_match *matches, int count)
{
    const keypoint_matcher *matcher = work->matcher;
    int columns = matcher->keypoints.count;
    for (int i = 0; i < count; i++) {
        uint8_t mirrored[1][SIFT_BYTES];
        sift_mirror(work->keyframe->descriptors[matches[i].keyframe_feature], mirrored[0]);
        sift_unpack(mirrored, 1, work->rows + i);
    }
    multiply_packed(matcher->kernels, work->rows[0], matcher->packed, count, SIFT_DIMENSIONS, columns, work->cosines);
    for (int i = 0; i < count; i++)
        matches[i].is_distinctive =
            is_nearer(work->best_of_keyframe[matches[i].keyframe_feature],
                      matcher->kernels->reduce(NN_MAX, work->cosines + i * columns, columns), MIRROR_RATIO);
}

percept_status keypoints_match(percept_job *job, const keypoint_matcher *matcher, const keypoint_set *keyframe,
                               match_list *matches)
{
    *matches = (match_list){job_alloc(job, keyframe->count, sizeof(local_match)), 0};
    workspace *work = job_zeroed(job, 1, sizeof *work);
    if (!matches->items || !work)
        return job_failure(job);
    work->matcher = matcher;
    work->keyframe = keyframe;
    for (int first = 0; first < keyframe->count && matcher->keypoints.count > 0; first += BATCH)
        match_batch(work, first, MIN(BATCH, keyframe->count - first), matches);
    for (local_match *match = matches->items; match < matches->items + matches->count; match++)
        match->is_kept = work->best_of_keyframe[match->keyframe_feature] >= work->best_of_query[match->query_feature];
    matches_compact(matches);
    matches_mark_coherent(matches);
    matches_compact(matches);
    for (int first = 0; first < matches->count; first += BATCH)
        compare_with_mirror(work, matches->items + first, MIN(BATCH, matches->count - first));
    job_release(job, work);
    return job_check(job);
}
