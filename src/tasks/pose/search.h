/* The state of one search for one object. */
#ifndef TASKS_POSE_SEARCH_H
#define TASKS_POSE_SEARCH_H

#include "tasks/pose/trial.h"

enum { MAX_BENCHES = 16, MAX_TRIALS = 4096 };

typedef struct {
    percept_job *job;
    const percept_object *object;
    double min_score; /* or 0 */
    pose_scene scene;
    point_cloud cloud;
    trial_bench benches[MAX_BENCHES];
    int bench_count;
    pose_trial *trials;
    int trial_count;
} pose_search;

/* A pose that was accepted, and those that explain its pixels about as well, best first. */
typedef struct {
    pose_trial best;
    pose_trial rivals[PERCEPT_MAX_ALTERNATIVES];
    int rival_count;
} pose_finding;

/* choose.c. NULL when the search has no room for another. */
pose_trial *search_add(pose_search *search, const rigid *pose);

/* Fits and judges the trials from `first` on, and drops those that fail or arrive where another is. */
void search_settle(pose_search *search, int first);

/* Looks around the best trial that is left, and spends all that compete with it. False if none is worth a look. */
bool search_examine(pose_search *search, bool may_improve, pose_finding *finding);

/* Of poses that fit about as well, puts first the one nearest the prior. */
void search_prefer(const pose_search *search, const rigid *prior, pose_finding *finding);

/* `located` means that a mask or a prior says the object is there, so that less evidence is enough. */
bool finding_is_acceptable(const pose_search *search, const pose_finding *finding, bool located);

/* principal.c. The published method's trials, fitted and judged. */
percept_status search_principal_axes(pose_search *search);

#endif
