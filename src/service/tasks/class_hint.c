/* Which segmenters show a stored object to the pose search. */
#include "service/target.h"
#include "service/tasks/shared.h"

percept_status class_hint_choose(const task_call *call, const char *object, const char *named, percept_class_hint *hint,
                                 const char **model_name)
{
    percept_job *job = call->job;
    hint->instances = target_segmenter_if_any(call->req);
    if (call->frame.mask.selected || !call->frame.image.rgb)
        return named ? JOB_FAIL(job, PERCEPT_BAD_OPTION,
                                "model: a segmenter has an effect only with an image and no mask")
                     : PERCEPT_OK;
    const catalogue_entry *entry;
    percept_error problem;
    percept_status status = catalogue_find(call->req->catalogue, "segment", named, &entry, &problem);
    if (status != PERCEPT_OK)
        return named ? JOB_FAIL(job, status, "%s", problem.detail) : PERCEPT_OK;
    int label = percept_segment_class_named(entry->model, object);
    if (label < 0)
        return named ? JOB_FAIL(job, PERCEPT_BAD_OPTION,
                                "model: %s has no class \"%s\"; store the object under its class's name", named, object)
                     : PERCEPT_OK;
    /* A class of the default segmenter may share the object's name by chance, as BOP's all do. */
    *hint = (percept_class_hint){entry->model, label, !named, hint->instances};
    *model_name = entry->name;
    return PERCEPT_OK;
}
