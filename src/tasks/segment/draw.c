#include "tasks/segment/draw.h"

#include "core/job.h"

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
