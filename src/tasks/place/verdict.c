/* Whether a candidate is safe to close a loop on. One false loop closure ruins a map, so it needs evidence of its own,
 * and no other place may have such evidence too. */
#include "tasks/place/pose_estimate.h"

#include <string.h>

/* The ratio test. Some frame of the query must clearly prefer the first, and none the second. */
static bool passes_ratio_test(const place_search *search, const ranked_keyframe *a, const ranked_keyframe *b)
{
    bool preferred = false;
    for (int view = 0; view < search->view_count; view++) {
        if (!search->matchers[view].is_textured)
            continue;
        if (b->by_view[view] >= MIN_SCORE && a->by_view[view] < AMBIGUITY_RATIO * b->by_view[view])
            return false;
        preferred |= (view == search->view_count - 1 || a->by_view[view] >= MIN_SCORE) &&
                     b->by_view[view] < AMBIGUITY_RATIO * a->by_view[view];
    }
    return preferred;
}

/* Along one stretch of the route the score falls away smoothly. A dip on the way means a second peak. */
static bool is_on_same_peak(const place_search *search, const ranked_keyframe *best, const ranked_keyframe *other)
{
    int64_t between[MAX_NEIGHBOURS], from = best->hit.keyframe.id, to = other->hit.keyframe.id;
    int count = index_neighbours(search->index, from, to > from ? 1 : -1, MAX_NEIGHBOURS, between);
    for (int i = 0; i < count && search_score_of(search, between[i]) >= VALLEY_SHARE * other->score; i++) {
        if (between[i] == to)
            return true;
    }
    return false;
}

/* Whether a keyframe has almost the same image as the first candidate. Such are a robot standing still, or perceptual
 * aliasing. */
static percept_status are_duplicates(place_search *search, int64_t other, bool *duplicates)
{
    if (!search->first.kernels) {
        TRY(search_fetch(search, search->ranked[0].hit.keyframe.id, search->fetched, duplicates));
        if (!*duplicates)
            return PERCEPT_OK;
        TRY(matcher_create(search->job, search->kernels, index_vocabulary(search->index),
                           &(percept_view){.descriptors = search->fetched}, NULL, MATCH_FINE, &search->first));
    }
    match_result found;
    TRY(search_match(search, &search->first, other, &found));
    *duplicates = found.score >= DUPLICATE_SCORE;
    return PERCEPT_OK;
}

static percept_status is_same_place(place_search *search, const ranked_keyframe *other, bool *same)
{
    const index_entry *a = &search->ranked[0].hit.keyframe, *b = &other->hit.keyframe;
    double apart = vec3_length(vec3_subtract(a->pose.position, b->pose.position)); /* NaN without poses */
    *same = apart <= SAME_PLACE;
    if (*same || apart > OTHER_PLACE || !is_on_same_peak(search, &search->ranked[0], other))
        return PERCEPT_OK;
    bool duplicates = false, named_alike = isnan(apart) && a->label_hash != 0 && a->label_hash == b->label_hash;
    if (!named_alike)
        TRY(are_duplicates(search, b->id, &duplicates));
    *same = !duplicates;
    return PERCEPT_OK;
}

/* Patches first, since they outlast more. Keypoints are for a camera that has rolled or come closer. */
static percept_status verify_pictures(place_search *search, ranked_keyframe *candidate, bool by_patches,
                                      bool by_keypoints, percept_place_verdict *verdict)
{
    float score = candidate->by_view[search->view_count - 1];
    percept_place_verdict second = *verdict = PERCEPT_PLACE_WEAK;
    if (by_patches && score >= MIN_PATCH_SCORE)
        TRY(search_verify(search, candidate, BY_PATCHES, verdict));
    if (by_keypoints && score >= MIN_KEYPOINT_SCORE && *verdict == PERCEPT_PLACE_WEAK)
        TRY(search_verify(search, candidate, BY_KEYPOINTS, &second));
    *verdict = second != PERCEPT_PLACE_WEAK ? second : *verdict;
    return PERCEPT_OK;
}

static percept_status find_by_pictures(place_search *search, int *best, percept_places *found)
{
    for (*best = 0; *best < MIN(search->count, VERIFIED_KEYFRAMES); ++*best) {
        ranked_keyframe *candidate = &search->ranked[*best];
        if (!search_fits_route(search, candidate) || candidate->score < VERIFIED_SHARE * search->ranked[0].score)
            continue;
        percept_place_verdict verdict;
        TRY(verify_pictures(search, candidate, *best == 0, !candidate->is_pooled, &verdict));
        found->verdict = verdict != PERCEPT_PLACE_WEAK ? verdict : found->verdict;
        if (verdict == PERCEPT_PLACE_MATCHED)
            return estimate_from_inliers(search, candidate, found);
    }
    return PERCEPT_OK;
}

/* An alternative counts unless its own verification refutes it. */
static percept_status check_alternatives(place_search *search, bool by_landmarks, percept_place_verdict *verdict)
{
    for (int i = 1, refuted = 0; i < search->count && *verdict == PERCEPT_PLACE_MATCHED; i++) {
        ranked_keyframe *other = &search->ranked[i];
        bool same = true;
        bool is_settled = by_landmarks && (other->sees_place || other->is_pooled);
        if (!is_settled && !passes_ratio_test(search, &search->ranked[0], other))
            TRY(is_same_place(search, other, &same));
        if (same)
            continue;
        percept_place_verdict own = other->score >= MIN_SCORE ? PERCEPT_PLACE_MATCHED : PERCEPT_PLACE_WEAK;
        if (refuted++ < MAX_REFUTED)
            TRY(verify_pictures(search, other, true, true, &own));
        if (own == PERCEPT_PLACE_MATCHED ||
            (float)other->inliers.count >= AMBIGUITY_RATIO * (float)search->ranked[0].inliers.count)
            *verdict = PERCEPT_PLACE_AMBIGUOUS;
    }
    return PERCEPT_OK;
}

percept_status search_verdict(place_search *search, percept_places *found)
{
    int best = 0;
    found->verdict =
        search->matchers[search->view_count - 1].is_textured ? PERCEPT_PLACE_WEAK : PERCEPT_PLACE_FEATURELESS;
    if (found->verdict == PERCEPT_PLACE_FEATURELESS)
        return PERCEPT_OK;
    if (search->options->frame->camera.fx != 0)
        TRY(search_relocalise(search, &best, found));
    bool by_landmarks = found->verdict != PERCEPT_PLACE_WEAK;
    if (!by_landmarks)
        TRY(find_by_pictures(search, &best, found));
    if (found->verdict == PERCEPT_PLACE_MATCHED) {
        ranked_keyframe match = search->ranked[best];
        memmove(search->ranked + 1, search->ranked, best * sizeof match);
        search->ranked[0] = match;
        TRY(check_alternatives(search, by_landmarks, &found->verdict));
        if (found->verdict != PERCEPT_PLACE_MATCHED) {
            memmove(search->ranked, search->ranked + 1, best * sizeof match);
            search->ranked[best] = match;
        }
    }
    if (found->verdict != PERCEPT_PLACE_MATCHED)
        found->pose_verdict = PERCEPT_PLACE_POSE_NO_MATCH;
    return PERCEPT_OK;
}
