#include "tasks/segment/draw.h"

#include "core/job.h"
#include "model/segmenter.h"

percept_status segment_draw(percept_job *job, const percept_frame *frame, const percept_segments *found, int background,
                            overlay *drawing)
{
    int strokes = 0;
    for (int i = 0; i < found->count; i++)
        strokes += found->segments[i].corner_count;
    TRY(overlay_start(job, frame, strokes, drawing));
    for (const percept_segment *segment = found->segments; segment < found->segments + found->count; segment++) {
        for (int i = 0; i < segment->corner_count; i++) {
            percept_pixel from = segment->outline[i], to = segment->outline[(i + 1) % segment->corner_count];
            overlay_add(drawing, (double[]){from.u, from.v}, (double[]){to.u, to.v}, 1.2, label_colour(segment->label));
        }
    }
    return label_runs_find(job, &(label_picture){found->width, found->height, found->labels}, background,
                           &drawing->labels);
}

percept_status object_segments_draw(percept_job *job, const percept_frame *frame, const percept_segments *found,
                                    overlay *drawing)
{
    size_t pixels = (size_t)found->width * found->height;
    uint8_t *tints = job_alloc(job, pixels, 1);
    percept_segments tinted = *found;
    if (!tints || !(tinted.segments = job_alloc(job, found->count, sizeof *tinted.segments)))
        return job_failure(job);
    for (size_t i = 0; i < pixels; i++)
        tints[i] = found->labels[i] ? found->instances[i] % (LABEL_VOID - 1) + 1 : 0;
    for (int i = 0; i < found->count; i++) {
        tinted.segments[i] = found->segments[i];
        tinted.segments[i].label = (i + 1) % (LABEL_VOID - 1) + 1;
    }
    tinted.labels = tints;
    TRY(segment_draw(job, frame, &tinted, 0, drawing));
    for (label_run *run = drawing->labels.runs; run < drawing->labels.runs + drawing->labels.count; run++) {
        run->tint = run->label;
        run->label = OBJECT_LABEL;
    }
    job_release(job, tints);
    return PERCEPT_OK;
}
