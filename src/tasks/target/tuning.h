/* The values by which a box or a point chooses an instance. They were set on drawn scenes. An instance's containment is
 * the share of its pixels that lie in the box, and its fit is the share of the box that those pixels' bounds cover. */
#ifndef TASKS_TARGET_TUNING_H
#define TASKS_TARGET_TUNING_H

static const double POINT_TOLERANCE = 0.005; /* of the frame's diagonal: a click just beside something thin */

/* An instance that lies mostly in the box may be small in it: a box seven times too wide and high still counts. */
static const double MIN_CONTAINMENT = 0.5, MIN_LOOSE_FIT = 0.02;
/* One that lies mostly outside may be two objects merged. It must fill the box, and not merely reach into it. */
static const double MIN_MERGED_FIT = 0.4, MAX_MERGED_OFFSET = 0.25; /* of its centroid, in the box's sides */

/* From this containment an instance is taken to be all of one object, which a tight box may have cut by this share of
 * its sides. */
static const double WHOLE_CONTAINMENT = 0.8, TIGHT_BOX_MARGIN = 0.15;

/* Another piece of a split object raises the fit by this much. Unless it touches, the fit must end this high. */
static const double MIN_PIECE_GAIN = 0.1, MIN_APART_FIT = 0.8;

#endif
