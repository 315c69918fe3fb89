/* Whether the first candidate is safe to close a loop on. One false loop closure ruins a map, so every check must pass.
 */
#include "geometry/vector.h"
#include "tasks/place/search.h"

#include <stdlib.h>

static bool is_textured(const place_search *search, int view)
{
    const view_matcher *grid = &search->matchers[view];
    int cells = grid->columns * grid->rows, textured = 0;
    for (int cell = 0; cell < cells; cell++)
        textured += !grid->textured || grid->textured[cell];
    return (float)textured >= MIN_TEXTURED_SHARE * (float)cells;
}

/* The ratio test. Some frame of the query must clearly prefer the first, and none the second. */
static bool passes_ratio_test(const place_search *search, const ranked_keyframe *a, const ranked_keyframe *b)
{
    bool preferred = false;
    for (int view = 0; view < search->view_count; view++) {
        if (!is_textured(search, view))
            continue;
        if (b->by_view[view] >= MIN_SCORE && a->by_view[view] < AMBIGUITY_RATIO * b->by_view[view])
            return false;
        preferred |= a->by_view[view] >= MIN_SCORE && b->by_view[view] < AMBIGUITY_RATIO * a->by_view[view];
    }
    return preferred;
}

static float score_of(const place_search *search, int64_t id)
{
    for (int i = 0; i < search->count; i++) {
        if (search->ranked[i].hit.keyframe.id == id)
            return search->ranked[i].score;
    }
    return 0;
}

/* Along one stretch of the route the score falls away smoothly. A dip on the way means a second peak. */
static bool is_on_same_peak(const place_search *search, const ranked_keyframe *best, const ranked_keyframe *other)
{
    int64_t between[MAX_NEIGHBOURS], from = best->hit.keyframe.id, to = other->hit.keyframe.id;
    int count = index_neighbours(search->index, from, to > from ? 1 : -1, MAX_NEIGHBOURS, between);
    for (int i = 0; i < count && score_of(search, between[i]) >= VALLEY_SHARE * other->score; i++) {
        if (between[i] == to)
            return true;
    }
    return false;
}

/* Two keyframes with almost the same image are a robot standing still, or perceptual aliasing. */
static percept_status are_duplicates(place_search *search, int64_t first, int64_t second, bool *duplicates)
{
    view_matcher view;
    match_result found;
    TRY(search_match(search, &search->matchers[0], first, &found)); /* leaves its descriptors in `fetched` */
    TRY(matcher_create(search->job, search->matchers[0].kernels, index_vocabulary(search->index),
                       &(percept_view){.descriptors = search->fetched}, MATCH_FINE, &view));
    TRY(search_match(search, &view, second, &found));
    *duplicates = found.score >= DUPLICATE_SCORE;
    return PERCEPT_OK;
}

static percept_status is_same_place(place_search *search, const ranked_keyframe *other, bool *same)
{
    const index_entry *a = &search->ranked[0].hit.keyframe, *b = &other->hit.keyframe;
    double apart = vec3_length(vec3_subtract(a->position, b->position)); /* NaN without poses */
    *same = apart <= SAME_PLACE;
    if (*same || apart > OTHER_PLACE || !is_on_same_peak(search, &search->ranked[0], other))
        return PERCEPT_OK;
    bool duplicates = false, named_alike = isnan(apart) && a->label_hash != 0 && a->label_hash == b->label_hash;
    if (!named_alike)
        TRY(are_duplicates(search, a->id, b->id, &duplicates));
    *same = !duplicates;
    return PERCEPT_OK;
}

static percept_place_verdict verify_best(const place_search *search)
{
    const ranked_keyframe *best = &search->ranked[0];
    int last = search->view_count - 1;
    if (!is_textured(search, last))
        return PERCEPT_PLACE_FEATURELESS;
    for (int view = 0; view <= last; view++) {
        if (is_textured(search, view) && best->by_view[view] < (view == last ? MIN_SCORE : MIN_EARLIER_SCORE))
            return PERCEPT_PLACE_WEAK;
    }
    return best->spread < MIN_SPREAD ? PERCEPT_PLACE_LOCAL : PERCEPT_PLACE_MATCHED;
}

percept_status search_verdict(place_search *search, percept_place_verdict *verdict)
{
    *verdict = verify_best(search);
    for (int i = 1; i < search->count && *verdict == PERCEPT_PLACE_MATCHED; i++) {
        bool same = true;
        if (!passes_ratio_test(search, &search->ranked[0], &search->ranked[i]))
            TRY(is_same_place(search, &search->ranked[i], &same));
        if (!same)
            *verdict = PERCEPT_PLACE_AMBIGUOUS;
    }
    return PERCEPT_OK;
}
