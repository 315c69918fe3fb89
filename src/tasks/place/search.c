#include "tasks/place/search.h"

#include "tasks/place/model.h"

#include <stdlib.h>

const percept_place_options percept_place_defaults = {.count = PERCEPT_PLACE_DEFAULT_COUNT};

/* Sequence matching: for each earlier view in turn, stays at a keyframe or steps back to whichever matches best. */
static percept_status match_sequence(place_search *search, ranked_keyframe *candidate)
{
    int64_t at = candidate->hit.keyframe.id;
    for (int view = search->view_count - 2; view >= 0; view--) {
        int64_t choices[1 + MAX_STRIDE] = {at};
        int count = 1 + index_neighbours(search->index, at, -1, MAX_STRIDE, choices + 1);
        for (int i = 0; i < count; i++) {
            match_result found;
            TRY(search_match(search, &search->matchers[view], choices[i], &found));
            if (found.score > candidate->by_view[view]) {
                candidate->by_view[view] = found.score;
                at = choices[i];
            }
        }
    }
    return PERCEPT_OK;
}

static int better_first(const void *left, const void *right)
{
    const ranked_keyframe *a = left, *b = right;
    return a->score != b->score ? (a->score < b->score ? 1 : -1) : (a->hit.keyframe.id > b->hit.keyframe.id ? 1 : -1);
}

static percept_status choose_finalists(place_search *search, const nn_kernels *kernels, int count)
{
    if (search->count <= count)
        return PERCEPT_OK;
    view_matcher coarse;
    const percept_view *last = &search->views[search->view_count - 1];
    TRY(matcher_create(search->job, kernels, index_vocabulary(search->index), last, MATCH_COARSE, &coarse));
    for (ranked_keyframe *candidate = search->ranked; candidate < search->ranked + search->count; candidate++) {
        match_result found;
        TRY(search_match(search, &coarse, candidate->hit.keyframe.id, &found));
        candidate->score = found.score;
    }
    qsort(search->ranked, search->count, sizeof *search->ranked, better_first);
    search->count = count;
    return PERCEPT_OK;
}

static percept_status rerank(place_search *search)
{
    int last = search->view_count - 1;
    float best = 0;
    for (ranked_keyframe *candidate = search->ranked; candidate < search->ranked + search->count; candidate++) {
        match_result found;
        TRY(search_match(search, &search->matchers[last], candidate->hit.keyframe.id, &found));
        candidate->by_view[last] = found.score;
        candidate->spread = found.spread;
        best = MAX(best, found.score);
    }
    for (ranked_keyframe *candidate = search->ranked; candidate < search->ranked + search->count; candidate++) {
        if (candidate->by_view[last] >= SEQUENCE_SHARE * best)
            TRY(match_sequence(search, candidate));
        candidate->score = 0;
        for (int view = 0; view <= last; view++)
            candidate->score += candidate->by_view[view] / (float)search->view_count;
    }
    qsort(search->ranked, search->count, sizeof *search->ranked, better_first);
    return PERCEPT_OK;
}

static void cell_centre(const view_matcher *grid, const int16_t cell[2], float share[2])
{
    share[0] = ((float)cell[0] + 0.5F) / (float)grid->columns;
    share[1] = ((float)cell[1] + 0.5F) / (float)grid->rows;
}

static percept_status list_inliers(place_search *search, percept_places *found)
{
    view_matcher *view = &search->matchers[search->view_count - 1];
    match_result first;
    TRY(search_match(search, view, search->ranked[0].hit.keyframe.id, &first));
    if (!(found->agreeing = job_alloc(search->job, first.correspondence_count, sizeof *found->agreeing)))
        return job_failure(search->job);
    for (int i = 0; i < first.correspondence_count; i++) {
        if (first.correspondences[i].weight >= MIN_INLIER_WEIGHT) {
            percept_correspondence *shown = &found->agreeing[found->agreeing_count++];
            cell_centre(view, first.correspondences[i].query, shown->query);
            cell_centre(view, first.correspondences[i].keyframe, shown->keyframe);
        }
    }
    return PERCEPT_OK;
}

static percept_status verify(place_search *search, const nn_kernels *kernels, int wanted, percept_places *found)
{
    const percept_vocabulary *vocabulary = index_vocabulary(search->index);
    if (!(search->fetched = job_alloc(search->job, percept_vocabulary_descriptor_bytes(vocabulary), 1)))
        return job_failure(search->job);
    for (int i = 0; i < search->view_count; i++)
        TRY(matcher_create(search->job, kernels, vocabulary, &search->views[i], MATCH_FINE, &search->matchers[i]));
    TRY(choose_finalists(search, kernels, MAX(wanted, FINALISTS)));
    TRY(rerank(search));
    TRY(search_verdict(search, &found->verdict));
    TRY(list_inliers(search, found));
    return job_end_stage(search->job, "rerank");
}

percept_status percept_find_place(percept_job *job, const percept_place_model *model, percept_place_index *index,
                                  percept_descriptor_source *source, void *context, const percept_view *views,
                                  int view_count, const percept_place_options *options, percept_places *found)
{
    *found = (percept_places){.verdict = PERCEPT_PLACE_NO_CANDIDATE};
    if (options->count < 1 || options->count > PERCEPT_PLACE_MAX_COUNT || view_count < 1 ||
        view_count > PERCEPT_PLACE_MAX_VIEWS)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "count, or the number of views, is out of range");
    if (options->words_only && view_count > 1)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "method: words takes one image, so the others would have no effect");
    index_hit hits[SHORTLIST];
    ranked_keyframe ranked[SHORTLIST];
    place_search search = {
        job, index, source, context, views, .view_count = view_count, .ranked = ranked, .count = SHORTLIST};
    const percept_view *last = &views[view_count - 1];
    TRY(index_search(job, index, options->words_only ? last->words : last->near_words, options, hits, &search.count));
    TRY(job_end_stage(job, "search"));
    for (int i = 0; i < search.count; i++)
        ranked[i] = (ranked_keyframe){hits[i], .score = hits[i].score};
    if (search.count > 0 && options->words_only)
        found->verdict = PERCEPT_PLACE_UNCHECKED;
    else if (search.count > 0)
        TRY(verify(&search, model->network.kernels, options->count, found));
    if (!(found->candidates = job_alloc(job, options->count, sizeof *found->candidates)))
        return job_failure(job);
    for (const ranked_keyframe *r = ranked; r < ranked + MIN(search.count, options->count); r++)
        found->candidates[found->count++] = (percept_candidate){r->hit.keyframe.id, r->score, r->hit.score, r->spread};
    return PERCEPT_OK;
}
