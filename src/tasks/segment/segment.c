#include "core/job.h"
#include "image/regions.h"
#include "model/segments.h"
#include "tasks/segment/cuboids.h"
#include "tasks/segment/object_segments.h"

/* A segment's outline starts at its region's first pixel. */
static percept_status number_regions(percept_job *job, int background, percept_segments *found)
{
    label_runs runs;
    label_regions regions;
    TRY(label_runs_find(job, &(label_picture){found->width, found->height, found->labels}, background, &runs));
    TRY(label_regions_find(job, &runs, &regions));
    uint16_t *numbers = job_zeroed(job, (size_t)found->width * found->height, sizeof *numbers);
    if (!(found->instances = numbers))
        return job_failure(job);
    for (int i = 0; i < found->count; i++) {
        percept_pixel first = found->segments[i].outline[0];
        numbers[(size_t)first.v * found->width + first.u] = (uint16_t)(i + 1);
    }
    for (int i = 0; i < runs.count; i++) {
        percept_pixel first = regions.regions[regions.region_of_run[i]].first;
        uint16_t number = numbers[(size_t)first.v * found->width + first.u];
        for (int u = runs.runs[i].u; u < runs.runs[i].u + runs.runs[i].length; u++)
            numbers[(size_t)runs.runs[i].v * found->width + u] = number;
    }
    return PERCEPT_OK;
}

static percept_status find_objects(percept_job *job, const percept_segment_model *model, const percept_frame *frame,
                                   const percept_segment_options *options, percept_segments *found)
{
    if (options->refine)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION,
                        "crf: it refines classes, so name a segmenter of classes as the model");
    instance_map map;
    TRY(instances_find(job, &model->network, frame, &map));
    TRY(instances_keep_to_container(job, frame, &map));
    return object_segments_list(job, &map, frame->roi, options->min_area, found);
}

percept_status percept_find_segments(percept_job *job, const percept_segment_model *model, const percept_frame *frame,
                                     const percept_segment_options *options, percept_segments *found)
{
    percept_box whole;
    TRY(percept_frame_check(job, frame, &whole));
    if (percept_segment_finds_instances(model)) {
        TRY(find_objects(job, model, frame, options, found));
    } else if (frame->bin) {
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "bin: it has no effect with a segmenter of classes");
    } else {
        score_grid grid;
        uint8_t *labels;
        int background = model->has_background ? 0 : LABEL_VOID;
        TRY(segment_label(job, model, frame, options, &grid, &labels));
        *found = (percept_segments){whole.width, whole.height, .labels = labels};
        TRY(segments_list(job, &grid, background, options->min_area, found));
        TRY(number_regions(job, background, found));
    }
    return frame->depth.metres && found->count > 0 ? cuboids_fit(job, frame, found) : PERCEPT_OK;
}
