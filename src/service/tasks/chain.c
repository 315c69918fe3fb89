/* One task inside another: a pose within a segmenter's mask, and a pick within a pose's. */
#include "service/tasks/shared.h"

/* The named segmenter or, unasked, the default one if it knows the object. Otherwise NULL. */
static percept_status choose_segmenter(const task_call *call, const char *object, const char *named,
                                       const catalogue_entry **entry, int *label)
{
    percept_job *job = call->job;
    *entry = NULL;
    if (call->frame.mask.selected || !call->frame.image.rgb)
        return named ? JOB_FAIL(job, PERCEPT_BAD_OPTION,
                                "model: a segmenter has an effect only with an image and no mask")
                     : PERCEPT_OK;
    percept_error problem;
    percept_status status = catalogue_find(call->req->catalogue, "segment", named, entry, &problem);
    if (status != PERCEPT_OK && named)
        return JOB_FAIL(job, status, "%s", problem.detail);
    *label = status == PERCEPT_OK ? percept_segment_class_named((*entry)->model, object) : -1;
    *entry = *label < 0 ? NULL : *entry;
    if (!*entry && named)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION,
                        "model: %s has no class \"%s\"; store the object under its class's name", named, object);
    return PERCEPT_OK;
}

percept_status chain_locate(const task_call *call, const char *object, const char *model,
                            const percept_pose_options *options, located_object *found)
{
    int label = 0;
    TRY(choose_segmenter(call, object, model, &found->segmenter, &label));
    if (found->segmenter) {
        percept_frame segmented = call->frame;
        TRY(percept_segment_mask(call->job, found->segmenter->model, &call->frame, label, &segmented.mask));
        TRY(percept_find_poses(call->job, call->req->object, &segmented, options, &found->instances));
        /* A class of the default segmenter may share the object's name by chance, as BOP's all do. */
        if (found->instances.count > 0 || model)
            return PERCEPT_OK;
    }
    found->segmenter = NULL;
    return percept_find_poses(call->job, call->req->object, &call->frame, options, &found->instances);
}

percept_status chain_narrow_to_object(task_call *call, const char *object, located_object *found)
{
    TRY(request_borrow_object(call->req, object));
    TRY(chain_locate(call, object, NULL, &percept_pose_defaults, found));
    return percept_instances_mask(call->job, call->req->object, &call->frame, &found->instances, &call->frame.mask);
}
