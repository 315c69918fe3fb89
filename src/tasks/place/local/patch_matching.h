/* Sparse-to-dense matching: the patch around each corner of the query is sought everywhere in the keyframe. Patches are
 * upright histograms of gradients without their sign, so they outlast a change from day to night, which keypoints do
 * not. */
#ifndef TASKS_PLACE_LOCAL_PATCH_MATCHING_H
#define TASKS_PLACE_LOCAL_PATCH_MATCHING_H

#include "tasks/place/local/gradient_field.h"
#include "tasks/place/local/sift.h"

/* A query's patches, prepared for many keyframes. Its memory belongs to the job. */
typedef struct {
    const nn_kernels *kernels;
    int count;
    picture_point *centres;
    float *descriptors;
} patch_matcher;

percept_status patch_matcher_create(percept_job *job, const nn_kernels *kernels, const grey_image *query,
                                    const feature_filter *filter, patch_matcher *matcher);

/* The keyframe's field is of a picture with the query's longer side. The matches belong to the job. */
percept_status patches_match(percept_job *job, const patch_matcher *matcher, const gradient_field *keyframe,
                             match_list *matches);

#endif
