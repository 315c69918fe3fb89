/* The door's opening and what is carried, as outlines in the picture of a camera with no distortion. Lengths are in
 * the network's pixels, from the principal point, so that scaling a point is moving it along the advance. */
#ifndef TASKS_COLLISION_PASSAGE_H
#define TASKS_COLLISION_PASSAGE_H

#include "image/labels.h"

enum { RAYS = 540 };

/* What a label means here. Whatever is none of the others hides what is behind it. */
typedef enum { PART_COVER, PART_FRAME, PART_OPENING, PART_CARRIED } passage_part;

typedef struct {
    double x, y;
} flat_point;

typedef struct {
    label_picture parts; /* of the posted size */
    percept_camera camera;
    double unit; /* pixels of the frame for each of the network's */
} passage_view;

typedef struct percept_passage {
    passage_view view;
    flat_point *carried; /* along its outline, about a pixel apart */
    int carried_count;
    double scales[2]; /* the least and most by which its outline shrinks on the way to the door */

    flat_point centre;   /* of the rays, inside the opening */
    bool seen[RAYS];     /* the ray ends at a visible edge */
    double likely[RAYS]; /* the opening's reach along each ray */
    double least[RAYS];  /* the same, if each hidden corner were a notch */
    double frame_share;  /* of the rays, those that end on visible frame */
} passage;

/* view.c. Sorts labels into parts, taking specks for cover, and finds the carried outline and the rays' centre.
 * `has_opening` is false if no opening shows. `usual` is NULL, or for a wary look at a picture, the first look at it.
 */
percept_status passage_start(percept_job *job, const uint8_t part_of_label[LABEL_VOID + 1], const label_picture *labels,
                             const passage *usual, passage *found, bool *has_opening);

/* Between the outlines' coordinates and the posted picture's. */
void view_pixel(const passage_view *view, flat_point point, double pixel[2]);
/* The part there, or -1 outside the picture. */
int view_part(const passage_view *view, flat_point point);

/* opening.c. False if too little of its edge shows to complete the rest. */
bool passage_trace_opening(passage *found);

flat_point passage_edge(const passage *found, const double reach[RAYS], int ray);

typedef struct {
    double distance; /* negative outside the opening */
    flat_point carried, edge;
    int ray;
} passage_gap;

/* clearance.c. The narrowest gap between an edge and the carried outline, at every scale from one to the other. */
passage_gap passage_clearance(const passage *found, const double reach[RAYS], double from_scale, double to_scale);

#endif
