/* Boxes of a frame, each at a scale of its own, packed side by side so that the network runs once for all. */
#ifndef TASKS_AFFORDANCE_CROPS_H
#define TASKS_AFFORDANCE_CROPS_H

#include "model/scores.h"
#include "scene/height_map.h"
#include "tasks/affordance/labels.h"

typedef struct {
    percept_box box;
    double scale; /* the network's pixels for each of the frame's */
    /* An aligned crop is a strip through the box's centre, in colour alone. Its size is in the frame's pixels, and the
     * angle of its rows goes from +u towards +v. All 0 for a plain crop. */
    double length, width, angle;
    const height_map *surface; /* of a plain crop, if it has been made already */

    percept_box place; /* in the packed picture; crops_score sets this and the next */
    const score_grid *scores;
} crop;

/* Its size in the packed picture. */
percept_box crop_size(const picture_network *network, const crop *piece);

/* The frame needs its scene. The list is left in another order. */
percept_status crops_score(percept_job *job, const picture_network *network, const percept_frame *frame, crop **crops,
                           int count);

/* At a place in the frame, in pixels from its corner. False outside the crop. */
bool crop_probabilities(const crop *scored, double u, double v, float probabilities[LABEL_COUNT]);

/* Refuses a network that cannot serve. */
percept_status crops_try_out(const picture_network *network, percept_error *error);

#endif
