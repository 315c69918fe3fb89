#include "tasks/recognition/cutout.h"

#include "core/job.h"
#include "core/statistics.h"
#include "tasks/recognition/tuning.h"

#include <math.h>

/* The pixels that the frame's mask selects or, with `numbers`, those that have this number there. */
typedef struct {
    const percept_frame *frame;
    const uint16_t *numbers;
    int number;
    percept_box box;
    int area;
} object_pixels;

static bool is_on(const object_pixels *object, int u, int v)
{
    size_t at = (size_t)v * object->frame->image.width + u;
    return object->numbers ? object->numbers[at] == object->number : object->frame->mask.selected[at];
}

/* That of a rod with the same second moment, at the object's median depth. */
static double measure_length(const object_pixels *object)
{
    const percept_frame *frame = object->frame;
    percept_box box = object->box;
    double depths[MAX_DEPTH_SAMPLES], x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    int step = (int)divide_up(object->area, MAX_DEPTH_SAMPLES), seen = 0, measured = 0;
    for (int v = box.v; v < box.v + box.height; v++) {
        for (int u = box.u; u < box.u + box.width; u++) {
            if (!is_on(object, u, v))
                continue;
            double across = (u - box.u) / frame->camera.fx, down = (v - box.v) / frame->camera.fy;
            x += across / object->area;
            y += down / object->area;
            xx += across * across / object->area;
            xy += across * down / object->area;
            yy += down * down / object->area;
            float depth = frame->depth.metres[(size_t)v * frame->depth.width + u];
            if (seen++ % step == 0 && depth > 0 && measured < MAX_DEPTH_SAMPLES)
                depths[measured++] = depth;
        }
    }
    if (measured == 0 || measured * step < MIN_MEASURED * object->area)
        return 0;
    xx -= x * x;
    yy -= y * y;
    double variance = (xx + yy) / 2 + hypot((xx - yy) / 2, xy - x * y);
    return sqrt(12 * MAX(variance, 0)) * median(depths, measured);
}

/* The mean of a square of pixels. Past the frame's edges its last colours repeat, and nothing is on the object. */
static bool reduce_square(const object_pixels *object, int left, int top, int factor, uint8_t rgb[3])
{
    const percept_image *image = &object->frame->image;
    int sums[3] = {0}, on = 0;
    for (int v = top; v < top + factor; v++) {
        for (int u = left; u < left + factor; u++) {
            int near_u = CLAMP(u, 0, image->width - 1), near_v = CLAMP(v, 0, image->height - 1);
            on += near_u == u && near_v == v && is_on(object, u, v);
            for (int c = 0; c < 3; c++)
                sums[c] += image->rgb[3 * ((size_t)near_v * image->width + near_u) + c];
        }
    }
    for (int c = 0; c < 3; c++)
        rgb[c] = (uint8_t)((sums[c] + factor * factor / 2) / (factor * factor));
    return on > 0;
}

static percept_status cut_out(percept_job *job, const object_pixels *object, percept_cutout *cutout)
{
    percept_box box = object->box;
    int longer = MAX(box.width, box.height), span = MAX((int)lround(CUTOUT_SIDE * longer), longer + 2);
    int factor = (int)divide_up(span, PERCEPT_CUTOUT_MAX_SIDE), side = (int)divide_up(span, factor);
    int left = box.u - (side * factor - box.width) / 2, top = box.v - (side * factor - box.height) / 2;
    uint8_t *rgb = job_alloc(job, (size_t)side * side, 3), *selected = job_alloc(job, side, side);
    if (!rgb || !selected)
        return job_failure(job);
    for (int at = 0; at < side * side; at++)
        selected[at] = reduce_square(object, left + at % side * factor, top + at / side * factor, factor, rgb + 3 * at);
    *cutout = (percept_cutout){
        {side, side, .rgb = rgb}, {side, side, selected}, object->frame->depth.metres ? measure_length(object) : 0};
    return job_check(job);
}

percept_status percept_cut_out(percept_job *job, const percept_frame *frame, percept_cutout *cutout)
{
    percept_box whole;
    TRY(percept_frame_check(job, frame, &whole));
    if (!frame->image.rgb || !frame->mask.selected)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "%s: a cutout needs it", frame->image.rgb ? "mask" : "image");
    object_pixels object = {.frame = frame};
    int left = whole.width, top = whole.height, right = 0, bottom = 0;
    for (int v = 0; v < whole.height; v++) {
        for (int u = 0; u < whole.width; u++) {
            if (!is_on(&object, u, v))
                continue;
            object.area++;
            left = MIN(left, u);
            top = MIN(top, v);
            right = MAX(right, u + 1);
            bottom = v + 1;
        }
    }
    if (object.area < PERCEPT_CUTOUT_MIN_AREA)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                        "mask: it selects %d pixels, and an object needs %d; for a click, give point", object.area,
                        PERCEPT_CUTOUT_MIN_AREA);
    object.box = (percept_box){left, top, right - left, bottom - top};
    return cut_out(job, &object, cutout);
}

percept_status cutout_of_segment(percept_job *job, const percept_frame *frame, const percept_segments *found, int index,
                                 percept_cutout *cutout)
{
    const percept_segment *segment = &found->segments[index];
    return cut_out(job, &(object_pixels){frame, found->instances, index + 1, segment->box, segment->area}, cutout);
}

void cutout_release(percept_job *job, const percept_cutout *cutout)
{
    job_release(job, cutout->mask.selected);
    job_release(job, cutout->image.rgb);
}
