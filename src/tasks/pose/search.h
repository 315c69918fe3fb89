/* The state of one search for one object. */
#ifndef TASKS_POSE_SEARCH_H
#define TASKS_POSE_SEARCH_H

#include "tasks/pose/hypothesis.h"

enum { MAX_WORKSPACES = 16, MAX_HYPOTHESES = 4096 };

typedef struct {
    percept_job *job;
    const percept_object *object;
    double min_score; /* or 0 */
    search_frame frame;
    point_cloud cloud;
    pose_workspace workspaces[MAX_WORKSPACES];
    int workspace_count;
    pose_hypothesis *hypotheses;
    int hypothesis_count;
} pose_search;

/* The best hypothesis for one instance, and the alternatives that explain its pixels about as well, best first. */
typedef struct {
    pose_hypothesis best;
    pose_hypothesis alternatives[PERCEPT_MAX_ALTERNATIVES];
    int alternative_count;
} pose_detection;

/* selection.c. NULL when the search has no room for another. */
pose_hypothesis *search_add(pose_search *search, const rigid *pose);

/* Runs coarse ICP on the hypotheses from `first` on, drops those that fail or converge on another, and verifies the
 * rest. */
void search_coarse_icp(pose_search *search, int first);

/* Refines the best hypothesis that is left, looks for its alternatives, and discards all that overlap it. False if none
 * scores enough to try. Without `may_improve`, the best stays the best whatever is found. */
bool search_next_detection(pose_search *search, bool may_improve, pose_detection *detection);

/* Of a detection's poses, puts first the one nearest the prior. */
void detection_prefer_prior(const pose_search *search, const rigid *prior, pose_detection *detection);

/* `located` means that a mask or a prior says the object is there, so that less evidence is enough. */
bool detection_is_acceptable(const pose_search *search, const pose_detection *detection, bool located);

/* pca.c. Adds the hypotheses of the principal-axes method, refined and verified. */
percept_status search_principal_axes(pose_search *search);

#endif
