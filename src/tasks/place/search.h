/* The state of one query. search.c ranks its candidates, and verdict.c decides whether to trust one, on the evidence
 * that relocalise.c or two_view.c finds. */
#ifndef TASKS_PLACE_SEARCH_H
#define TASKS_PLACE_SEARCH_H

#include "tasks/place/index.h"
#include "tasks/place/landmarks.h"
#include "tasks/place/local/keypoint_matching.h"
#include "tasks/place/local/patch_matching.h"
#include "tasks/place/static_content.h"

enum { FETCHED_KEYFRAMES = 8 };

/* What has been read of a keyframe. One that is deleted or damaged has no picture and no landmarks. */
typedef struct {
    percept_keyframe stored;
    percept_image picture;
    bool is_decoded;
    landmark_set landmarks; /* `points` is NULL unless it has some */
} keyframe_content;

typedef struct {
    index_hit hit;
    float by_view[PERCEPT_PLACE_MAX_VIEWS]; /* along the best path of keyframes that ends at this one */
    float score, spread;                    /* the mean of those; and for the last view */
    float support;              /* from its neighbours along the route; the ranking follows its sum with the score */
    keyframe_content *content;  /* NULL until it is needed */
    match_list inliers;         /* `items` is NULL until it has been verified */
    bool is_pooled, sees_place; /* its landmarks were matched by descriptors; they agree with the query's pose */
} ranked_keyframe;

typedef struct {
    percept_job *job;
    const nn_kernels *kernels;
    percept_place_index *index;
    percept_descriptor_source *source;
    void *context;
    const percept_place_options *options;
    const percept_view *views;
    view_matcher matchers[PERCEPT_PLACE_MAX_VIEWS];
    int view_count;
    uint8_t *fetched;        /* room for FETCHED_KEYFRAMES */
    ranked_keyframe *ranked; /* best first */
    int count;
    float chance_score; /* what the last view scores against any part of the map; NaN if it is too small to tell */
    grey_image grey;    /* the last view's picture, at a thumbnail's size */
    picture_blocks blocks;
    patch_matcher patches; /* these three are made on first use */
    keypoint_matcher small_keypoints;
    view_matcher first; /* of the candidate that has matched */
} place_search;

/* candidates.c. A keyframe that has been deleted meanwhile does not exist, and scores 0. */
percept_status search_fetch(place_search *search, int64_t id, uint8_t *descriptors, bool *exists);
/* Sets the scores and spreads of `count` candidates. */
percept_status search_score_candidates(place_search *search, const view_matcher *view, ranked_keyframe *candidates,
                                       int count);
percept_status search_match(place_search *search, const view_matcher *view, int64_t id, match_result *found);
percept_status search_read_picture(place_search *search, int64_t id, percept_image *picture);
/* The earlier frames of a sequence rule out a keyframe that they fit badly, or clearly worse than the first. */
bool search_fits_route(const place_search *search, const ranked_keyframe *candidate);
/* 0 for a keyframe that is not among them. */
float search_score_of(const place_search *search, int64_t id);
/* How many more distinctive inliers a match needs because places here look alike. Stricter geometry needs
 * only a `share` of them, provided that the map is large enough to tell. */
float search_chance_inliers(const place_search *search, const ranked_keyframe *candidate, float share);
/* Whether there are `least` and `chance` more, or else so many of the query's features that no more can be asked. */
static inline bool is_enough_evidence(int inliers, int least, float chance, int features)
{
    return inliers >= least && (float)inliers >= MIN((float)least + chance, AMPLE_SHARE * (float)features);
}
/* These fill in a candidate's content. */
percept_status search_load_picture(place_search *search, ranked_keyframe *candidate);
percept_status search_load_landmarks(place_search *search, ranked_keyframe *candidate);
percept_status search_drop_static(place_search *search, ranked_keyframe *candidate, match_list *matches);

/* Keyframes from all over the map that differ from each other. */
typedef struct {
    uint8_t *descriptors; /* one after another */
    int count;
} reference_set;

/* references.c. It also sets the search's blocks. */
percept_status search_choose_references(place_search *search, reference_set *chosen);

/* agreement.c. PERCEPT_PLACE_MATCHED if most of what the candidate's inliers say that the two pictures share does look
 * the same, and else PERCEPT_PLACE_LOCAL. */
percept_status search_check_overlap(place_search *search, const ranked_keyframe *candidate, picture_extent keyframe,
                                    percept_place_verdict *verdict);

/* two_view.c. Verifies one candidate from the two pictures alone, and sets its inliers. */
typedef enum { BY_PATCHES, BY_KEYPOINTS } local_feature;
percept_status search_verify(place_search *search, ranked_keyframe *candidate, local_feature feature,
                             percept_place_verdict *verdict);

/* relocalise.c. Verifies the best candidates together, by their landmarks. `best` is then the one to give. */
percept_status search_relocalise(place_search *search, int *best, percept_places *found);

percept_status search_verdict(place_search *search, percept_places *found);

#endif
