/* Verifies a candidate without depth: local features must agree on one motion of the camera. The keyframe's come from
 * its thumbnail. */
#include "tasks/place/search.h"

#include <string.h>

static percept_status match_patches(place_search *search, const percept_image *keyframe, match_list *matches)
{
    if (!search->patches.kernels)
        TRY(patch_matcher_create(search->job, search->kernels, &search->options->frame->image,
                                 &(feature_filter){block_is_free, &search->blocks}, &search->patches));
    return patches_match(search->job, &search->patches, keyframe, matches);
}

static percept_status match_keypoints(place_search *search, const percept_image *keyframe, match_list *matches)
{
    percept_job *job = search->job;
    keypoint_set found;
    if (!search->small_keypoints.kernels) {
        sift_request request = {THUMBNAIL_SIDE, THUMBNAIL_KEYPOINTS, {block_is_free, &search->blocks}};
        TRY(sift_extract(job, search->kernels, &search->options->frame->image, &request, &found));
        TRY(keypoint_matcher_create(job, search->kernels, &found, &search->small_keypoints));
    }
    TRY(sift_extract(job, search->kernels, keyframe, &(sift_request){THUMBNAIL_SIDE, .count = THUMBNAIL_KEYPOINTS},
                     &found));
    return keypoints_match(job, &search->small_keypoints, &found, matches);
}

/* Patches that were too few on their own count again, if they agree with the keypoints. */
static percept_status add_earlier(percept_job *job, const match_list *earlier, match_list *matches)
{
    if (earlier->count == 0)
        return PERCEPT_OK;
    local_match *both = job_alloc(job, (size_t)earlier->count + matches->count, sizeof *both);
    if (!both)
        return job_failure(job);
    memcpy(both, earlier->items, earlier->count * sizeof *both);
    memcpy(both + earlier->count, matches->items, matches->count * sizeof *both);
    *matches = (match_list){both, earlier->count + matches->count};
    return PERCEPT_OK;
}

percept_status search_verify(place_search *search, ranked_keyframe *candidate, local_feature feature,
                             percept_place_verdict *verdict)
{
    *verdict = PERCEPT_PLACE_WEAK;
    TRY(search_load_picture(search, candidate));
    const percept_image *picture = &candidate->content->picture;
    if (!picture->rgb)
        return PERCEPT_OK;
    match_list matches;
    TRY((feature == BY_PATCHES ? match_patches : match_keypoints)(search, picture, &matches));
    TRY(search_drop_static(search, candidate, &matches));
    TRY(add_earlier(search->job, &candidate->inliers, &matches));
    TRY(matches_keep_epipolar(search->job, &matches));
    int evidence = matches_count_evidence(&matches);
    float chance = search_chance_inliers(search, candidate, 1);
    bool is_enough =
        feature == BY_PATCHES
            ? is_enough_evidence(evidence, MIN_PATCH_INLIERS, chance, search->patches.count)
            : is_enough_evidence(evidence, MIN_KEYPOINT_INLIERS, chance, search->small_keypoints.keypoints.count / 2);
    if (is_enough || matches.count >= candidate->inliers.count)
        candidate->inliers = matches;
    return is_enough ? search_check_overlap(search, candidate, extent_of(picture->width, picture->height), verdict)
                     : PERCEPT_OK;
}
