#include "tasks/collision/draw.h"

#include "core/job.h"
#include "tasks/collision/model.h"

#include <math.h>

enum { VISIBLE_COLOUR = 0xffffff, OCCLUDED_COLOUR = 0xffb000, CARRIED_COLOUR = 0x101010 };

static void add_line(overlay *drawing, const aperture *outlines, image_point from, image_point to, uint32_t colour)
{
    double ends[2][2];
    view_pixel(&outlines->view, from, ends[0]);
    view_pixel(&outlines->view, to, ends[1]);
    overlay_add(drawing, ends[0], ends[1], 1, colour);
}

static void add_outlines(overlay *drawing, const aperture *outlines)
{
    for (int ray = 0; ray < RAYS; ray++)
        add_line(drawing, outlines, aperture_edge(outlines, outlines->likely, ray),
                 aperture_edge(outlines, outlines->likely, ray + 1),
                 outlines->visible[ray] ? VISIBLE_COLOUR : OCCLUDED_COLOUR);
    double scale = outlines->scales[1];
    for (int i = 1; i < outlines->carried.count; i++) {
        image_point from = outlines->carried.points[i - 1], to = outlines->carried.points[i];
        bool same_piece = hypot(to.x - from.x, to.y - from.y) < 3;
        if (same_piece)
            add_line(drawing, outlines, (image_point){scale * from.x, scale * from.y},
                     (image_point){scale * to.x, scale * to.y}, CARRIED_COLOUR);
    }
}

uint32_t verdict_colour(percept_verdict verdict)
{
    static const uint32_t colours[] = {[PERCEPT_VERDICT_UNKNOWN] = 0xffe000,
                                       [PERCEPT_VERDICT_COLLISION] = 0xff1010,
                                       [PERCEPT_VERDICT_CLEAR] = 0x00ff40};
    return colours[verdict];
}

void draw_ring(overlay *drawing, const double centre[2], double radius, uint32_t colour)
{
    double ring[RING_SIDES + 1][2];
    for (int i = 0; i <= RING_SIDES; i++) {
        ring[i][0] = centre[0] + radius * cos(2 * M_PI * i / RING_SIDES);
        ring[i][1] = centre[1] + radius * sin(2 * M_PI * i / RING_SIDES);
    }
    for (int i = 0; i < RING_SIDES; i++)
        overlay_add(drawing, ring[i], ring[i + 1], 2, colour);
}

static void add_gap(overlay *drawing, const percept_collision *found, double radius)
{
    const double(*ends)[2] = found->gap;
    draw_ring(drawing, (double[]){(ends[0][0] + ends[1][0]) / 2, (ends[0][1] + ends[1][1]) / 2},
              radius + hypot(ends[1][0] - ends[0][0], ends[1][1] - ends[0][1]) / 2, verdict_colour(found->verdict));
    overlay_add(drawing, ends[0], ends[1], 2.5, verdict_colour(found->verdict));
}

percept_status collision_draw(percept_job *job, const percept_frame *frame, const percept_collision *found,
                              overlay *drawing)
{
    const aperture *outlines = found->passage;
    TRY(overlay_start(job, frame, outlines ? RAYS + outlines->carried.count + RING_SIDES + 1 : 0, drawing));
    if (outlines) {
        add_outlines(drawing, outlines);
        add_gap(drawing, found, RING_RADIUS * frame->image.width);
    }
    return label_runs_find(job, &(label_picture){frame->image.width, frame->image.height, found->labels}, 0,
                           &drawing->labels);
}
