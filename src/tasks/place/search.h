/* The state of one query. search.c ranks its candidates, and verdict.c decides whether to trust the first. */
#ifndef TASKS_PLACE_SEARCH_H
#define TASKS_PLACE_SEARCH_H

#include "tasks/place/index.h"
#include "tasks/place/matching.h"

typedef struct {
    index_hit hit;
    float by_view[PERCEPT_PLACE_MAX_VIEWS]; /* along the best path of keyframes that ends at this one */
    float score, spread;                    /* the mean of those; and for the last view */
} ranked_keyframe;

typedef struct {
    percept_job *job;
    percept_place_index *index;
    percept_descriptor_source *source;
    void *context;
    const percept_view *views;
    view_matcher matchers[PERCEPT_PLACE_MAX_VIEWS];
    int view_count;
    uint8_t *fetched;
    ranked_keyframe *ranked; /* best first */
    int count;
} place_search;

/* A keyframe that has been deleted meanwhile scores 0. */
static inline percept_status search_match(place_search *search, view_matcher *view, int64_t id, match_result *found)
{
    *found = (match_result){0};
    TRY(job_check(search->job));
    percept_status status = search->source(search->context, id, search->fetched, &search->job->error);
    if (status == PERCEPT_OK)
        *found = matcher_match(view, search->fetched);
    return status == PERCEPT_NOT_FOUND ? PERCEPT_OK : status;
}

percept_status search_verdict(place_search *search, percept_place_verdict *verdict);

#endif
