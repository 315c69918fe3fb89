/* The place task's tuned values. Scores run from 0 to 1. They were set with the default model, on the first 30% of each
 * route that the manual's figures use. */
#ifndef TASKS_PLACE_TUNING_H
#define TASKS_PLACE_TUNING_H

/* Describing an image. */
enum { NEAR_WORDS = 4 }; /* for each descriptor of a query: its soft assignment */
/* Grey levels between the quarters of a textured cell. Averaging over a quarter takes sensor noise well below this. */
static const float MIN_CONTRAST = 4;

/* Matching. */
enum { COARSE_DIMENSIONS = 64 }; /* principal components */
/* A correspondence needs more than 1/this of its keyframe cell's softmax, which bounds their number. */
enum { MAX_CORRESPONDENCES_A_CELL = 16 };
static const float INVERSE_TEMPERATURE = 20; /* of the softmax over cosines */
static const float MIN_CONFIDENCE = 0.01F;   /* the product of the two softmaxes */
/* Shares of the width and the height at which a correspondence counts half. A step sideways gives parallax, so the
 * first is the wider. */
static const float KERNEL_HALF_WIDTH[2] = {0.15F, 0.07F};
enum { REGION_COLUMNS = 4, REGION_ROWS = 3, REGIONS = REGION_COLUMNS * REGION_ROWS };
/* A region matches if it scores this much, and this share of the best region: beside a poster that matches perfectly, a
 * few chance correspondences are not the same room. */
static const float MIN_REGION_SCORE = 0.02F, MIN_REGION_SHARE = 0.15F;

/* Reranking. */
enum { SHORTLIST = 256, FINALISTS = 48 }; /* keyframes that are matched coarsely, and then finely */
enum { MAX_STRIDE = 4 };                  /* keyframes that a query may advance between two of its frames */
static const float SEQUENCE_SHARE =
    0.5F; /* of the last view's best score, for a candidate's earlier views to be matched */
static const float MIN_INLIER_WEIGHT = 0.12F; /* of a correspondence that is reported */

/* The verdict. */
static const float MIN_TEXTURED_SHARE = 0.15F;                     /* of the cells */
static const float MIN_SCORE = 0.055F, MIN_EARLIER_SCORE = 0.035F; /* for a query's last frame, and for its others */
static const float MIN_SPREAD = 0.55F;                             /* the share of regions that match */
static const float AMBIGUITY_RATIO = 0.75F; /* the ratio test: another place's score over the best */
/* Keyframes nearer than the first are one place, and farther than the second never are. Metres. */
static const double SAME_PLACE = 1, OTHER_PLACE = 5;
/* One peak of the score spans at most this many keyframes, and nowhere dips below this share of its lower end. */
enum { MAX_NEIGHBOURS = 8 };
static const float VALLEY_SHARE = 0.75F;
static const float DUPLICATE_SCORE = 0.7F; /* between two keyframes that show almost the same image */

#endif
