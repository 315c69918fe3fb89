/* The scene's tuned values. Unless a comment says otherwise, they were set on rendered tables, bins, stands and
 * shelves, and on real frames of tables and bins from Kinect, RealSense and PhoXi cameras. Tolerances are multiples of
 * the measured noise. */
#ifndef SCENE_TUNING_H
#define SCENE_TUNING_H

/* Filtering */
enum { MAX_GAP = 5 };                      /* pixels: the widest gap that aligning a coarser sensor leaves */
static const double SPARSE_SHARE = 0.05;   /* of the pixels, in short gaps; a dense sensor has about 0.01 */
static const double MAX_SURFACE_SLOPE = 4; /* depth per width of a pixel: 76 degrees. A steeper step is a jump */
static const double JUMP_DEVIATIONS = 4;
static const double BLENDED_SHARE = 0.3; /* of the pixels beside holes; real sensors put under 0.1 far in front */

/* Edges and noise */
enum { CELLS_ACROSS = 128 };             /* the frame's longer side, in the coarse cloud */
static const double EDGE_DEVIATIONS = 4; /* of a second difference */
static const double MIN_EDGE = 0.002;    /* of the range, for depth with no noise */
enum { RIPPLE_WINDOW = 9 };              /* cells */
/* The share of the windows that count as flattest, and how much of the white noise and of the ripple shows in them.
 * Longer waves than a window are left to each fit of the support. */
static const double FLATTEST_SHARE = 0.1, FLATTEST_WHITE = 0.8, FLATTEST_RIPPLE = 0.75;

/* Planes */
static const double PLANE_DEVIATIONS = 3.5;
static const double MIN_PLANE_TOLERANCE = 0.0015; /* of the range, since every sensor warps a plane a little */
enum { MIN_PLANE_CELLS = 50 };

/* The support */
static const double MIN_SUPPORT_WIDTH = 0.1;     /* metres; a narrower plane is the face of an object, */
static const double MIN_SUPPORT_VIEW = 0.25;     /* unless it spans this share of the view */
static const double MIN_STAND_HEIGHT = 0.15;     /* metres; a plane with another nearer beneath it is an object's top */
static const double MAX_OBJECT_HEIGHT = 0.35;    /* metres */
static const double MIN_HIDDEN_THICKNESS = 0.05; /* metres; an object is also taken to be as thick as it is wide */
static const double PARALLEL = 0.985, LEVEL = 0.94, FRONTAL = 0.8; /* the cosines of 10, 20 and 37 degrees */

#endif
