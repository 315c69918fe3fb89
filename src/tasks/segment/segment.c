#include "core/job.h"
#include "image/labels.h"
#include "model/segments.h"

percept_status percept_find_segments(percept_job *job, const percept_segment_model *model, const percept_frame *frame,
                                     const percept_segment_options *options, percept_segments *found)
{
    percept_box whole;
    score_grid grid;
    uint8_t *labels;
    TRY(percept_frame_check(job, frame, &whole));
    TRY(segment_label(job, model, frame, options, &grid, &labels));
    *found = (percept_segments){whole.width, whole.height, .labels = labels};
    return segments_list(job, &grid, model->has_background ? 0 : LABEL_VOID, options->min_area, found);
}

percept_status percept_segment_mask(percept_job *job, const percept_segment_model *model, const percept_frame *frame,
                                    int label, percept_mask *mask)
{
    percept_box whole;
    uint8_t *labels;
    TRY(percept_frame_check(job, frame, &whole));
    TRY(segment_label(job, model, frame, &model->defaults, &(score_grid){0}, &labels));
    for (size_t i = 0; i < (size_t)whole.width * whole.height; i++)
        labels[i] = labels[i] == label;
    *mask = (percept_mask){whole.width, whole.height, labels};
    return PERCEPT_OK;
}
