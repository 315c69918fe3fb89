/* Finds what the frame has at a template's points, by projecting them into it. Each step works on all the points at
 * once, with no branches. A point that is not `seen` has harmless values. */
#ifndef TASKS_POSE_CORRESPONDENCE_H
#define TASKS_POSE_CORRESPONDENCE_H

#include "geometry/normal_equations.h"
#include "tasks/pose/search_frame.h"
#include "tasks/pose/templates.h"

enum { MAX_REACH = 40 }; /* pixels along a search line, either way */
_Static_assert((int)SURFACE_POINTS <= (int)RESIDUAL_BATCH, "a template's points are projected at once");

typedef struct {
    const view_template *view;
    int listed, count; /* of the template's points; that, rounded up to whole vectors */
    float point[3][RESIDUAL_BATCH], normal[3][RESIDUAL_BATCH]; /* in the camera's frame */
    float u[RESIDUAL_BATCH], v[RESIDUAL_BATCH];                /* from the picture's outer corner */
    int seen[RESIDUAL_BATCH], pixel[RESIDUAL_BATCH];
} projections;

/* At most the first `most` of one part of the template for a pose. A point is not seen if it is within `margin` pixels
 * of the picture's border, or beyond it. */
void project_points(const search_frame *frame, const template_set *templates, const rigid *pose, template_part part,
                    int most, int margin, projections *all);

/* What each point's pixel measured. */
typedef struct {
    float z[SURFACE_POINTS], cosine[SURFACE_POINTS]; /* 0 where it is not seen; between the two normals */
    int flags[SURFACE_POINTS];
} surface_samples;

void sample_surface(const search_frame *frame, const projections *all, surface_samples *samples);

/* The lines through points of a contour or a crease, along their normals in the picture. */
typedef struct {
    projections points;
    float du[CONTOUR_POINTS], dv[CONTOUR_POINTS]; /* of unit length */
} search_lines;

/* From `points`, which need a margin of 2. One that something stands `tolerance` in front of is no longer seen. */
void make_search_lines(const search_frame *frame, double tolerance, search_lines *lines);

INLINE int line_pixel(const search_frame *frame, const search_lines *lines, int line, int pixels)
{
    return (int)(lines->points.v[line] + (float)pixels * lines->dv[line]) * frame->view.width +
           (int)(lines->points.u[line] + (float)pixels * lines->du[line]);
}

/* For each line, the pixels from its point to an edge, and that edge's strength, from 0 for none to 1. */
typedef struct {
    float offset[CONTOUR_POINTS], strength[CONTOUR_POINTS];
} line_edges;

/* The nearest edge within `reach` pixels that falls away outwards from about the point's z. Needs a margin of reach
 * + 1. */
void find_depth_edges(const search_frame *frame, const search_lines *lines, int reach, double tolerance,
                      line_edges *edges);

/* The best edge in colour within `reach` pixels of the one `middle` pixels along. A nearer one is better. A frame with
 * no image has none. */
void find_colour_edges(const search_frame *frame, const search_lines *lines, int middle, int reach, line_edges *edges);

/* Pixels for a length in diameters, at this z. */
static inline int pixels_for(const search_frame *frame, double diameters, double z, int least)
{
    return (int)CLAMP(diameters * frame->diameter * frame->view.camera.fx / MAX(z, 1e-6) + 0.5, least, MAX_REACH);
}

#endif
