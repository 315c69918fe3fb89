/* A query's candidates. What the caller keeps of each is read when it is first needed. */
#include "tasks/place/search.h"

percept_status search_fetch(place_search *search, int64_t id, uint8_t *descriptors, bool *exists)
{
    *exists = false;
    TRY(job_check(search->job));
    percept_status status = search->source(search->context, id, descriptors, &search->job->error);
    *exists = status == PERCEPT_OK;
    return status == PERCEPT_NOT_FOUND ? PERCEPT_OK : status;
}

percept_status search_match(place_search *search, const view_matcher *view, int64_t id, match_result *found)
{
    bool exists;
    TRY(search_fetch(search, id, search->fetched, &exists));
    *found = exists ? matcher_match(view, search->fetched) : (match_result){0};
    return PERCEPT_OK;
}

/* The caller's source is never called from another thread, so only the matching is spread. */
percept_status search_score_candidates(place_search *search, const view_matcher *view, ranked_keyframe *candidates,
                                       int count)
{
    size_t bytes = percept_vocabulary_descriptor_bytes(index_vocabulary(search->index));
    for (ranked_keyframe *next = candidates; next < candidates + count;) {
        ranked_keyframe *batch[FETCHED_KEYFRAMES];
        match_result found[FETCHED_KEYFRAMES];
        int fetched = 0;
        for (bool exists; next < candidates + count && fetched < FETCHED_KEYFRAMES; fetched += exists, next++) {
            TRY(search_fetch(search, next->hit.keyframe.id, search->fetched + fetched * bytes, &exists));
            next->score = next->spread = 0;
            batch[fetched] = next;
        }
        matcher_match_all(search->job, view, search->fetched, fetched, found);
        for (int i = 0; i < fetched; i++) {
            batch[i]->score = found[i].score;
            batch[i]->spread = found[i].spread;
        }
    }
    return PERCEPT_OK;
}

bool search_fits_route(const place_search *search, const ranked_keyframe *candidate)
{
    for (int view = 0; view < search->view_count - 1; view++) {
        if (search->matchers[view].is_textured &&
            candidate->by_view[view] < MAX(MIN_EARLIER_SCORE, AMBIGUITY_RATIO * search->ranked[0].by_view[view]))
            return false;
    }
    return true;
}

float search_score_of(const place_search *search, int64_t id)
{
    for (int i = 0; i < search->count; i++) {
        if (search->ranked[i].hit.keyframe.id == id)
            return search->ranked[i].score;
    }
    return 0;
}

/* A building repeats its doors, pillars and ceiling tiles, and those give inliers between different places. How much
 * it does so shows in the score of any two of its pictures. */
float search_chance_inliers(const place_search *search, const ranked_keyframe *candidate, float share)
{
    float score = candidate->by_view[search->view_count - 1];
    float chance = isnan(search->chance_score) ? ASSUMED_CHANCE_SHARE * score : search->chance_score;
    return (isnan(search->chance_score) ? 1 : share) *
           MAX(INLIERS_BY_CHANCE * (chance - HARMLESS_CHANCE), INLIERS_BY_SCORE * (score - HARMLESS_SCORE));
}

static percept_status read_stored(place_search *search, int64_t id, percept_keyframe *stored)
{
    percept_status status = search->options->keyframes(search->context, search->job, id, stored);
    if (status != PERCEPT_NOT_FOUND)
        return status;
    *stored = (percept_keyframe){0};
    return PERCEPT_OK;
}

static percept_status decode(percept_job *job, const percept_file *thumbnail, percept_image *picture)
{
    percept_status status = thumbnail->size > 0 ? percept_image_decode(job, thumbnail, picture) : PERCEPT_BAD_FILE;
    if (status != PERCEPT_BAD_FILE)
        return status;
    *picture = (percept_image){0};
    return PERCEPT_OK;
}

percept_status search_read_picture(place_search *search, int64_t id, percept_image *picture)
{
    percept_keyframe stored;
    TRY(read_stored(search, id, &stored));
    return decode(search->job, &stored.thumbnail, picture);
}

static percept_status load(place_search *search, ranked_keyframe *candidate)
{
    if (candidate->content)
        return PERCEPT_OK;
    if (!(candidate->content = job_zeroed(search->job, 1, sizeof *candidate->content)))
        return job_failure(search->job);
    return read_stored(search, candidate->hit.keyframe.id, &candidate->content->stored);
}

percept_status search_load_picture(place_search *search, ranked_keyframe *candidate)
{
    TRY(load(search, candidate));
    keyframe_content *content = candidate->content;
    if (content->is_decoded)
        return PERCEPT_OK;
    content->is_decoded = true;
    return decode(search->job, &content->stored.thumbnail, &content->picture);
}

percept_status search_load_landmarks(place_search *search, ranked_keyframe *candidate)
{
    TRY(load(search, candidate));
    keyframe_content *content = candidate->content;
    if (content->landmarks.points || content->stored.landmarks.size == 0)
        return PERCEPT_OK;
    if (!landmarks_are_sound(&content->stored.landmarks))
        return JOB_FAIL(search->job, PERCEPT_STORAGE, "the map's keyframe %lld is damaged; delete it",
                        (long long)candidate->hit.keyframe.id);
    return landmarks_read(search->job, &content->stored.landmarks, &content->landmarks);
}

percept_status search_drop_static(place_search *search, ranked_keyframe *candidate, match_list *matches)
{
    if (!matches_seem_static(matches))
        return PERCEPT_OK;
    TRY(search_load_picture(search, candidate));
    return drop_static_matches(search->job, &search->blocks, &candidate->content->picture, matches);
}
