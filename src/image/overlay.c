#include "image/overlay.h"

#include "core/job.h"
#include "core/vectorised.h"
#include "image/jpeg.h"
#include "image/resample.h"

#include <math.h>
#include <string.h>

enum { JPEG_QUALITY = 88 };
static const double TINT = 0.4;

/* Near is light and holes are black. */
VECTORISED static void paint_shades(const float *metres, size_t count, float at_zero, float per_metre,
                                    uint8_t *restrict rgb)
{
    for (size_t i = 0; i < count; i++) {
        float shade = CLAMP(at_zero + per_metre * metres[i], 30.0F, 255.0F);
        rgb[3 * i] = rgb[3 * i + 1] = rgb[3 * i + 2] = (uint8_t)(int)(metres[i] > 0 ? shade : 0);
    }
}

static percept_status shade_depth(percept_job *job, const percept_depth *depth, percept_image *image)
{
    size_t count = (size_t)depth->width * depth->height;
    double sum = 0, squares = 0, measured = 1e-9;
    for (size_t i = 0; i < count; i += 5) {
        sum += depth->metres[i];
        squares += depth->metres[i] * depth->metres[i];
        measured += depth->metres[i] > 0;
    }
    double mean = sum / measured, spread = sqrt(MAX(squares / measured - mean * mean, 1e-4));
    uint8_t *rgb = job_alloc(job, count, 3);
    if (!rgb)
        return job_failure(job);
    paint_shades(depth->metres, count, (float)(140 + 50 * mean / spread), (float)(-50 / spread), rgb);
    *image = (percept_image){depth->width, depth->height, .rgb = rgb};
    return PERCEPT_OK;
}

percept_status overlay_start(percept_job *job, const percept_frame *frame, int max_strokes, overlay *drawing)
{
    percept_image full = frame->image;
    if (!full.rgb)
        TRY(shade_depth(job, &frame->depth, &full));
    *drawing = (overlay){.strokes = job_alloc(job, max_strokes, sizeof *drawing->strokes)};
    TRY(drawing->strokes ? image_reduce(job, &full, OVERLAY_MAX_SIDE, &drawing->backdrop) : job_failure(job));
    drawing->scale = MIN((double)OVERLAY_MAX_SIDE / MAX(full.width, full.height), 1);
    return PERCEPT_OK;
}

void overlay_add(overlay *drawing, const double from[2], const double to[2], double thickness, uint32_t colour)
{
    drawing->strokes[drawing->stroke_count++] = (overlay_stroke){{from[0], from[1]}, {to[0], to[1]}, thickness, colour};
}

static void mix(uint8_t pixel[3], uint32_t colour, double share)
{
    for (int c = 0; c < 3; c++)
        pixel[c] = (uint8_t)(pixel[c] + share * ((int)(colour >> (16 - 8 * c) & 0xff) - pixel[c]));
}

/* The first of the backdrop's pixels whose centre is at or past the start of a frame pixel. */
static int first_covering(const overlay *drawing, int pixel, int limit)
{
    return MIN((int)ceil(pixel * drawing->scale - 0.5), limit);
}

static void tint(const overlay *drawing, const label_run *run, uint8_t *rgb)
{
    int width = drawing->backdrop.width, height = drawing->backdrop.height;
    int v = first_covering(drawing, run->v, height), end = first_covering(drawing, run->u + run->length, width);
    if (v == first_covering(drawing, run->v + 1, height))
        return;
    uint32_t colour = label_colour(run->tint ? run->tint : run->label);
    for (int u = first_covering(drawing, run->u, width); u < end; u++)
        mix(rgb + ((size_t)v * width + u) * 3, colour, TINT);
}

/* Each pixel is covered according to its distance from the segment, which smooths edges and rounds ends. */
static void paint(const overlay *drawing, const overlay_stroke *stroke, uint8_t *rgb)
{
    int size[] = {drawing->backdrop.width, drawing->backdrop.height}, low[2], high[2];
    double reach = MAX(stroke->thickness * MAX(size[0], size[1]) / 640, 1) / 2 + 0.5, from[2], span[2];
    for (int i = 0; i < 2; i++) {
        from[i] = (stroke->from[i] + 0.5) * drawing->scale - 0.5;
        span[i] = (stroke->to[i] - stroke->from[i]) * drawing->scale;
        low[i] = (int)CLAMP(from[i] + MIN(span[i], 0) - reach, 0, size[i]);
        high[i] = (int)CLAMP(from[i] + MAX(span[i], 0) + reach + 1, 0, size[i]);
    }
    double length2 = MAX(span[0] * span[0] + span[1] * span[1], 1e-9);
    for (int v = low[1]; v < high[1]; v++) {
        for (int u = low[0]; u < high[0]; u++) {
            double along = CLAMP(((u - from[0]) * span[0] + (v - from[1]) * span[1]) / length2, 0, 1);
            double cover = MIN(reach - hypot(u - from[0] - along * span[0], v - from[1] - along * span[1]), 1);
            if (cover > 0)
                mix(rgb + ((size_t)v * size[0] + u) * 3, stroke->colour, cover);
        }
    }
}

percept_status overlay_render(percept_job *job, const overlay *drawing, percept_file *jpeg)
{
    percept_image canvas = drawing->backdrop;
    if (!canvas.rgb)
        TRY(percept_image_decode(job, &drawing->backdrop_file, &canvas));
    uint8_t *rgb = arena_copy(&job->arena, canvas.rgb, (size_t)3 * canvas.width * canvas.height, &job->error);
    if (!(canvas.rgb = rgb))
        return job_failure(job);
    for (int i = 0; i < drawing->labels.count; i++)
        tint(drawing, &drawing->labels.runs[i], rgb);
    for (int i = 0; i < drawing->stroke_count; i++)
        paint(drawing, &drawing->strokes[i], rgb);
    legend_paint(&drawing->key, canvas.width, canvas.height, rgb);
    return jpeg_encode(job, &canvas, JPEG_QUALITY, JPEG_FULL_COLOUR, jpeg);
}
