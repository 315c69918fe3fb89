/* The tuned values of recognition that hold for any network; model.json has the others. They were chosen on HOTS's
 * train scenes, for the most objects named rightly while a tenth of the untaught ones get a name. */
#ifndef TASKS_RECOGNITION_TUNING_H
#define TASKS_RECOGNITION_TUNING_H

static const double CUTOUT_SIDE = 1.15; /* in the longer side of the object's box */
static const double MIN_MEASURED = 0.3; /* the share of an object's pixels with depth, for it to have a length */
enum { MAX_DEPTH_SAMPLES = 2000 };

/* The histogram is of brightness and of two opponent colours, which are logarithms of ratios and so change little with
 * the light's strength. DARK_LEVEL, of 255, keeps the noise of dark pixels out of those ratios. */
enum { BRIGHTNESS_BINS = 4, CHROMA_BINS = 13 };
static const float DARK_LEVEL = 20, CHROMA_RANGE = 2.5F;
enum { RIM_PIXELS = 2 }; /* over which a pixel's weight rises, since an outline takes in some of the background */

/* Similarity falls by LENGTH_WEIGHT for each unit by which the logarithms of two lengths differ beyond this. */
static const double LENGTH_TOLERANCE = 0.1, LENGTH_WEIGHT = 0.1;

/* The similarity to an object is that to its nearest view, less this share of the gap to its second nearest. */
static const double SECOND_VIEW_WEIGHT = 0.6, MAX_SECOND_VIEW_GAP = 0.05;

#endif
