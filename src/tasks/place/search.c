#include "tasks/place/search.h"

#include "core/statistics.h"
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
    float first = a->score + a->support, second = b->score + b->support;
    return first != second ? (first < second ? 1 : -1) : (a->hit.keyframe.id > b->hit.keyframe.id ? 1 : -1);
}

/* Matches coarsely in the order of the words' scores, until the best has long had no contender. */
static percept_status choose_finalists(place_search *search, const uint8_t *is_free)
{
    const percept_frame *frame = search->options->frame;
    int least = MAX(search->options->count, frame && frame->camera.fx != 0 ? POSE_FINALISTS : MIN_FINALISTS),
        most = MAX(least, FINALISTS * MIN(search->view_count, 2));
    if (search->count <= least)
        return PERCEPT_OK;
    view_matcher coarse;
    const percept_view *last = &search->views[search->view_count - 1];
    TRY(matcher_create(search->job, search->kernels, index_vocabulary(search->index), last, is_free, MATCH_COARSE,
                       &coarse));
    float best = 0;
    int scored = 0;
    for (int contender = 0; scored < MIN(search->count, MAX(contender + PATIENCE, least));) {
        int count = MIN(search->count - scored, FETCHED_KEYFRAMES);
        TRY(search_score_candidates(search, &coarse, search->ranked + scored, count));
        for (int end = scored + count; scored < end; scored++) {
            best = MAX(best, search->ranked[scored].score);
            contender = search->ranked[scored].score >= CONTENDER_SHARE * best ? scored : contender;
        }
    }
    qsort(search->ranked, scored, sizeof *search->ranked, better_first);
    for (search->count = MIN(scored, most);
         search->count > least && search->ranked[search->count - 1].score < FINALIST_SHARE * best;)
        search->count--;
    return PERCEPT_OK;
}

/* A place shows in the keyframes before and after its own too, and a chance likeness does not. */
static void add_support(place_search *search)
{
    for (ranked_keyframe *candidate = search->ranked; candidate < search->ranked + search->count; candidate++) {
        for (int direction = -1; direction <= 1; direction += 2) {
            int64_t id;
            if (index_neighbours(search->index, candidate->hit.keyframe.id, direction, 1, &id) > 0)
                candidate->support += NEIGHBOUR_WEIGHT * (1 - candidate->score) * search_score_of(search, id);
        }
    }
}

static percept_status rerank(place_search *search)
{
    int last = search->view_count - 1;
    float best = 0;
    TRY(search_score_candidates(search, &search->matchers[last], search->ranked, search->count));
    for (ranked_keyframe *candidate = search->ranked; candidate < search->ranked + search->count; candidate++) {
        candidate->by_view[last] = candidate->score;
        best = MAX(best, candidate->score);
    }
    for (ranked_keyframe *candidate = search->ranked; candidate < search->ranked + search->count; candidate++) {
        if (candidate->by_view[last] >= SEQUENCE_SHARE * best)
            TRY(match_sequence(search, candidate));
        candidate->score = 0;
        for (int view = 0; view <= last; view++)
            candidate->score += candidate->by_view[view] / (float)search->view_count;
    }
    add_support(search);
    qsort(search->ranked, search->count, sizeof *search->ranked, better_first);
    return PERCEPT_OK;
}

/* Leaves the last view's cells in `is_free`. */
static percept_status prepare_views(place_search *search, uint8_t *is_free)
{
    const percept_vocabulary *vocabulary = index_vocabulary(search->index);
    const percept_place_options *options = search->options;
    reference_set references = {0};
    if (options->frame) {
        const percept_image *image = &options->frame->image;
        TRY(grey_fit(search->job, image, working_side(image, THUMBNAIL_SIDE), &search->grey));
        TRY(search_choose_references(search, &references));
    }
    for (int i = 0; i < search->view_count; i++) {
        const percept_view *view = &search->views[i];
        mask_reduce(&options->mask, (int)vocabulary->header->columns, (int)vocabulary->header->rows, is_free);
        find_static_cells(vocabulary, view->descriptors, references.descriptors, references.count, is_free);
        TRY(matcher_create(search->job, search->kernels, vocabulary, view, is_free, MATCH_FINE, &search->matchers[i]));
    }
    double scores[REFERENCES];
    match_result found[REFERENCES];
    matcher_match_all(search->job, &search->matchers[search->view_count - 1], references.descriptors, references.count,
                      found);
    for (int i = 0; i < references.count; i++)
        scores[i] = found[i].score;
    search->chance_score = references.count >= MIN_CHANCE_REFERENCES ? (float)median(scores, references.count) : NAN;
    return PERCEPT_OK;
}

static percept_status list_inliers(place_search *search, percept_places *found)
{
    ranked_keyframe *first = &search->ranked[0];
    const percept_image *image = &search->options->frame->image;
    TRY(search_load_picture(search, first));
    const percept_image *picture = &first->content->picture;
    found->agreeing_count = picture->rgb ? first->inliers.count : 0;
    if (!(found->agreeing = job_alloc(search->job, found->agreeing_count, sizeof *found->agreeing)))
        return job_failure(search->job);
    for (int i = 0; i < found->agreeing_count; i++) {
        const local_match *match = &first->inliers.items[i];
        point_to_shares(extent_of(image->width, image->height), match->query, found->agreeing[i].query);
        point_to_shares(extent_of(picture->width, picture->height), match->keyframe, found->agreeing[i].keyframe);
    }
    return PERCEPT_OK;
}

static percept_status verify(place_search *search, percept_places *found)
{
    uint8_t is_free[VOCABULARY_MAX_CELLS];
    if (!(search->fetched = job_alloc(search->job, percept_vocabulary_descriptor_bytes(index_vocabulary(search->index)),
                                      FETCHED_KEYFRAMES)))
        return job_failure(search->job);
    TRY(prepare_views(search, is_free));
    TRY(choose_finalists(search, is_free));
    TRY(rerank(search));
    TRY(job_end_stage(search->job, "rerank"));
    if (!search->options->frame)
        return PERCEPT_OK;
    TRY(search_verdict(search, found));
    TRY(list_inliers(search, found));
    return job_end_stage(search->job, "verify");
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
    if (!options->frame != !options->keyframes)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "frame and keyframes: give both or neither");
    if (options->frame)
        TRY(place_check_frame(job, options->frame));
    index_hit hits[SHORTLIST];
    ranked_keyframe ranked[SHORTLIST];
    place_search search = {job,
                           model->network.kernels,
                           index,
                           source,
                           context,
                           options,
                           views,
                           .view_count = view_count,
                           .ranked = ranked,
                           .count = SHORTLIST};
    const percept_view *last = &views[view_count - 1];
    TRY(index_search(job, index, options->words_only ? last->words : last->near_words, options, hits, &search.count));
    TRY(job_end_stage(job, "search"));
    for (int i = 0; i < search.count; i++)
        ranked[i] = (ranked_keyframe){hits[i], .score = hits[i].score};
    if (search.count > 0)
        found->verdict = PERCEPT_PLACE_UNCHECKED;
    if (search.count > 0 && !options->words_only)
        TRY(verify(&search, found));
    if (!(found->candidates = job_alloc(job, options->count, sizeof *found->candidates)))
        return job_failure(job);
    for (const ranked_keyframe *r = ranked; r < ranked + MIN(search.count, options->count); r++)
        found->candidates[found->count++] = (percept_candidate){r->hit.keyframe.id, r->score + r->support, r->hit.score,
                                                                r->spread, r->inliers.items ? r->inliers.count : -1};
    return PERCEPT_OK;
}
