#include "geometry/frame.h"
#include "tasks/grasp/stages.h"

/* Depth may reject most rectangles, so this many more than were asked for are tried. */
enum { SPARE_RECTANGLES = 100, MAX_COUNT = 10000 };

const percept_grasp_options percept_grasp_defaults = {
    .count = PERCEPT_GRASP_DEFAULT_COUNT,
    .min_quality = PERCEPT_GRASP_DEFAULT_MIN_QUALITY,
    .gripper = PERCEPT_DEFAULT_GRIPPER,
};

percept_status grasp_find(percept_job *job, const percept_grasp_model *model, const percept_frame *posted,
                          const percept_grasp_options *options, const grasp_filter *filter, percept_grasps *found)
{
    *found = (percept_grasps){0};
    if (options->count < 1 || options->count > MAX_COUNT || !(options->min_quality >= 0))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "count or min_quality is out of range");
    TRY(percept_gripper_check(&options->gripper, &job->error));
    percept_frame frame = *posted;
    percept_box whole;
    grasp_maps maps;
    local_cloud cloud = {0};
    TRY(percept_frame_check(job, &frame, &whole));
    TRY(frame_check_range(job, &frame));
    TRY(percept_scene_attach(job, &frame));
    TRY(grasp_maps_compute(job, model, &frame, whole, &maps));
    TRY(grasp_rectangles(job, &maps, &frame.mask, options->min_quality, options->count + SPARE_RECTANGLES, found));
    found->reason = found->count + found->rejected[PERCEPT_GRASP_OUTSIDE_MASK] > 0 ? PERCEPT_GRASPS_NO_GRASP
                                                                                   : PERCEPT_GRASPS_NO_CANDIDATE;
    if (frame.depth.metres) {
        TRY(local_cloud_create(job, &frame, &options->gripper, &cloud));
        TRY(grasp_measure(job, &cloud, options, filter, found));
        found->reason = cloud.scene->support.kind == SUPPORT_NONE ? PERCEPT_GRASPS_NO_SUPPORT : found->reason;
    }
    found->reason = found->count > 0 ? PERCEPT_GRASPS_FOUND : found->reason;
    found->count = MIN(found->count, options->count);
    return job_end_stage(job, "select");
}

percept_status percept_find_grasps(percept_job *job, const percept_grasp_model *model, const percept_frame *frame,
                                   const percept_grasp_options *options, percept_grasps *found)
{
    return grasp_find(job, model, frame, options, NULL, found);
}
