#include "service/taught.h"

#include "service/target.h"

#include <string.h>

static bool recognises(const model_manifest *manifest)
{
    return manifest->recognition.side > 0;
}

percept_status taught_find_recogniser(request *req, const percept_recogniser **recogniser)
{
    const catalogue_entry *entry;
    TRY(catalogue_find_able(req->catalogue, recognises, "describe views of objects", &entry, &req->job->error));
    *recogniser = percept_place_model_recogniser(entry->model);
    return PERCEPT_OK;
}

static percept_status check_taught(request *req, const percept_frame *frame, const view_list *stored,
                                   const char *object)
{
    TRY(request_named_document(req, OBJECT_KIND, object, &(const char *){0}));
    if (!frame->image.rgb)
        return JOB_FAIL(req->job, PERCEPT_BAD_FRAME, "image: it is needed to know an object by its views");
    for (int i = 0; i < stored->count; i++) {
        if (strcmp(stored->views[i].object, object) == 0)
            return PERCEPT_OK;
    }
    return JOB_FAIL(req->job, PERCEPT_BAD_OPTION,
                    "object: %s has no views by which to know its segments; post some to /v1/objects/%s/views", object,
                    object);
}

static percept_status name_segments(request *req, const percept_frame *frame, view_list *stored,
                                    percept_segments *found)
{
    const percept_recogniser *recogniser;
    TRY(taught_find_recogniser(req, &recogniser));
    TRY(gallery_renew(req->descriptors, req->state, req->job, recogniser, stored, &(view_list){0}));
    percept_object_view *views = job_alloc(req->job, stored->count, sizeof *views);
    if (!views)
        return job_failure(req->job);
    for (int i = 0; i < stored->count; i++)
        views[i] = (percept_object_view){stored->views[i].object, stored->views[i].descriptor};
    return percept_name_segments(req->job, recogniser, frame, views, stored->count, found);
}

percept_status taught_name_segments(request *req, const percept_frame *frame, const char *object,
                                    percept_segments *found)
{
    view_list stored = {0};
    if (req->state && frame->image.rgb) /* `percept eval` has no store */
        TRY(views_read_all(req->state, req->job, &stored));
    if (object)
        TRY(check_taught(req, frame, &stored, object));
    if (stored.count > 0)
        TRY(name_segments(req, frame, &stored, found));
    return object ? percept_keep_named_segments(req->job, object, found) : PERCEPT_OK;
}

percept_status taught_has_only_views(request *req, const char *object, bool *has_only_views)
{
    const char *text;
    *has_only_views = false;
    if (req->object) /* `percept eval` brings its own */
        return PERCEPT_OK;
    TRY(request_named_document(req, OBJECT_KIND, object, &text));
    return object_record_lacks_mesh(text, has_only_views, &req->job->error);
}

percept_status taught_narrow_to_object(request *req, const char *object, percept_frame *frame, bool *missed)
{
    const percept_segment_model *segmenter;
    percept_segments found;
    TRY(target_find_segmenter(req, &segmenter));
    percept_segment_options options = percept_segment_defaults(segmenter);
    percept_frame whole = *frame; /* a roi that cuts an object would change its looks */
    whole.roi = (percept_box){0};
    TRY(percept_find_segments(req->job, segmenter, &whole, &options, &found));
    TRY(taught_name_segments(req, &whole, object, &found));
    uint8_t *selected = job_alloc(req->job, found.width, found.height);
    if (!selected)
        return job_failure(req->job);
    size_t pixels = (size_t)found.width * found.height;
    for (size_t i = 0; i < pixels; i++)
        selected[i] = found.instances[i] && (!frame->mask.selected || frame->mask.selected[i]);
    frame->mask = (percept_mask){found.width, found.height, selected};
    *missed = !memchr(selected, 1, pixels);
    return PERCEPT_OK;
}
