/* The tuned values of obstacle maps and sweeps. They were set on the `tuning` styles of the rendered paths. */
#ifndef SCENE_SWEEP_TUNING_H
#define SCENE_SWEEP_TUNING_H

/* Denoising */
enum { SMOOTHING_RADIUS = 3 };                /* pixels */
static const double SMOOTHING_DEVIATIONS = 3; /* of a second difference; what bends more is kept */
static const double SMOOTHED_WHITE = 0.3;     /* the share of white noise that is left */

/* Speckles. A hole may have the area of a square of the width, which is a thin rod's, and be as long as the length. */
static const double SPECKLE_WIDTH = 0.006, SPECKLE_LENGTH = 0.015; /* metres */
enum { MIN_SPECKLE_PIXELS = 4, MIN_SPECKLE_SIDE = 3 };             /* a hole within either is a speckle at any range, */
enum { MAX_SPECKLE_PIXELS = 400 };                                 /* and one beyond this at none */

/* Searches, in metres */
static const double CHORD_TOLERANCE = 0.0005; /* between a turning point's arc and the segment that stands for it */
/* The least distance is found to within this much, and a share of itself, which is greater for an overlap. */
static const double SWEEP_TOLERANCE = 0.0003, DISTANCE_TOLERANCE_SHARE = 0.01, DEPTH_TOLERANCE_SHARE = 0.1;
enum { OVERLAP_VISITS = 4000 }; /* branches spent on how deep an overlap is */
static const double MIN_UNSEEN_RADIUS = 0.0007, MAX_UNSEEN_RADIUS = 0.004; /* between these, it is a pixel's width */
static const double FREE_UNTIL_TOLERANCE = 0.002;

#endif
