#include "tasks/place/local/matches.h"

#include "geometry/multiview/epipolar.h"
#include "tasks/place/tuning.h"

#include <math.h>

void matches_compact(match_list *matches)
{
    int kept = 0;
    for (int i = 0; i < matches->count; i++) {
        if (matches->items[i].is_kept)
            matches->items[kept++] = matches->items[i];
    }
    matches->count = kept;
}

static bool is_same_spot(const local_match *a, const local_match *b)
{
    return squared_length(a->query - b->query) < SAME_SPOT * SAME_SPOT ||
           squared_length(a->keyframe - b->keyframe) < SAME_SPOT * SAME_SPOT;
}

static bool is_similar(float complex similarity, float complex other)
{
    return squared_length(similarity - other) < MAX_SIMILARITY_CHANGE * MAX_SIMILARITY_CHANGE * squared_length(other);
}

static bool supports(const local_match *match, const local_match *other)
{
    picture_point step = other->query - match->query;
    if (squared_length(step) > NEIGHBOURHOOD * NEIGHBOURHOOD || is_same_spot(match, other) ||
        !is_similar(other->similarity, match->similarity))
        return false;
    picture_point foretold = match->similarity * step;
    float allowed = SAME_SPOT + MAX_DEFORMATION * sqrtf(squared_length(foretold));
    return squared_length(other->keyframe - match->keyframe - foretold) < allowed * allowed;
}

void matches_mark_coherent(const match_list *matches)
{
    for (local_match *match = matches->items; match < matches->items + matches->count; match++) {
        int neighbours = 0;
        for (int i = 0; i < matches->count && neighbours < MIN_NEIGHBOURS; i++)
            neighbours += supports(match, &matches->items[i]);
        match->is_kept = neighbours == MIN_NEIGHBOURS;
    }
}

percept_status matches_keep_epipolar(percept_job *job, match_list *matches)
{
    point_pair *pairs = job_alloc(job, matches->count, sizeof *pairs);
    if (!pairs)
        return job_failure(job);
    for (int i = 0; i < matches->count; i++) {
        picture_point a = 3 * matches->items[i].query, b = 3 * matches->items[i].keyframe;
        pairs[i] = (point_pair){{crealf(a), cimagf(a)}, {crealf(b), cimagf(b)}, false};
    }
    epipolar_mark_inliers(pairs, matches->count, 3 * MAX_EPIPOLAR_ERROR);
    for (int i = 0; i < matches->count; i++)
        matches->items[i].is_kept = pairs[i].is_inlier;
    matches_compact(matches);
    job_release(job, pairs);

    /* A moving camera's epipolar lines also allow things to swap places, which turns the whole unlike its parts. */
    affine_map whole = matches_fit_affine(matches);
    for (local_match *match = matches->items; match < matches->items + matches->count; match++)
        match->is_kept = is_similar(match->similarity, whole.linear);
    matches_compact(matches);
    return PERCEPT_OK;
}

affine_map matches_fit_affine(const match_list *matches)
{
    const float share = 1 / (float)MAX(matches->count, 1), prior = 1e-3F; /* as a variance of positions */
    const local_match *end = matches->items + matches->count;
    float complex from = 0, to = 0, similarity = 0, square = 0, direct = 0, crossed = 0;
    for (const local_match *match = matches->items; match < end; match++) {
        from += share * match->query;
        to += share * match->keyframe;
        similarity += share * match->similarity;
    }
    float variance = prior;
    for (const local_match *match = matches->items; match < end; match++) {
        picture_point a = match->query - from, b = match->keyframe - to;
        variance += share * squared_length(a);
        square += share * a * a;
        direct += share * b * conjf(a);
        crossed += share * b * a;
    }
    direct += prior * similarity;
    float determinant = variance * variance - squared_length(square);
    affine_map map = {(variance * direct - conjf(square) * crossed) / determinant,
                      (variance * crossed - square * direct) / determinant, 0};
    map.offset = to - affine_apply(&map, from);
    return map;
}

int matches_count_evidence(const match_list *matches)
{
    int count = 0;
    for (const local_match *match = matches->items; match < matches->items + matches->count; match++) {
        bool counts = match->is_distinctive;
        for (const local_match *earlier = matches->items; counts && earlier < match; earlier++)
            counts = !earlier->is_distinctive || squared_length(match->query - earlier->query) >= SAME_SPOT * SAME_SPOT;
        count += counts;
    }
    return count;
}
