/* The affordance task's tuned values. */
#ifndef TASKS_AFFORDANCE_TUNING_H
#define TASKS_AFFORDANCE_TUNING_H

static const double MIN_PART_AREA = 1e-4; /* square metres, at the table's range */
static const double CELL_METRES = 0.002;  /* of the network's input, as in its training */

/* The sparse model's features and codes. A trained model depends on them, so a change needs `percept train affordance`
 * again. */
static const double MAX_SLOPE = 3;       /* a steeper step between cells is a depth discontinuity */
static const double QUADRIC_RIDGE = 0.3; /* holds the second derivatives to 0 where too few cells determine them */
/* The values at which features are three quarters saturated: a slope, and curvatures per metre. */
static const float SLOPE_SCALE = 0.25F, CURVATURE_SCALE = 22, FLAT_SCALE = 12;
static const float LASSO_LAMBDA = 0.15F; /* for features of unit length */

/* Its edge forest. An edge cell has 1/this of the votes that it can get, and an edge has this many cells. */
enum { EDGE_VOTE_DIVISOR = 24, MIN_EDGE_CELLS = 12 };

/* Its CRF. The two that calibrate it were chosen on the training frames. */
enum { BELIEF_SWEEPS = 6 };
/* Max-margin learning fixes the energy's scale by the margin, which is far too small for a log-probability. */
static const float INVERSE_TEMPERATURE = 8;
/* In margins. Learning weights a part as much as all else together, and this restores some of the class prior. */
static const float PRIOR_OFFSET = 0.3F;

/* A cell is bare table unless this many cells within this radius are this many metres high. */
enum { MIN_RAISED_CELLS = 3, RAISED_RADIUS = 2 };
static const double MIN_RAISED_HEIGHT = 0.003;
/* No blade has a step of this many metres within this radius, in cells. */
static const double MAX_BLADE_STEP = 0.03;
enum { STEP_RADIUS = 2 };

#endif
