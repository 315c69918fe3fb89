/* Matches keypoints by their descriptors. */
#ifndef TASKS_PLACE_LOCAL_KEYPOINT_MATCHING_H
#define TASKS_PLACE_LOCAL_KEYPOINT_MATCHING_H

#include "tasks/place/local/matches.h"
#include "tasks/place/local/sift.h"

/* A query's keypoints, prepared for many keyframes. Its memory belongs to the job. */
typedef struct {
    const nn_kernels *kernels;
    keypoint_set keypoints;
    float (*rows)[SIFT_DIMENSIONS], *packed;
} keypoint_matcher;

percept_status keypoint_matcher_create(percept_job *job, const nn_kernels *kernels, const keypoint_set *query,
                                       keypoint_matcher *matcher);

/* Mutual nearest neighbours that pass the ratio test. They belong to the job. */
percept_status keypoints_match(percept_job *job, const keypoint_matcher *matcher, const keypoint_set *keyframe,
                               match_list *matches);

local_match keypoints_pair(const keypoint_set *query, int query_feature, const keypoint_set *keyframe,
                           int keyframe_feature);

#endif
