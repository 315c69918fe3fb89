/* The pose task's tuned values. Lengths are in the object's diameters, and scores run from 0 to 1. The thresholds were
 * set on rendered scenes with clutter, occlusion and Kinect-like noise, other than those that the manual's figures come
 * from. */
#ifndef TASKS_POSE_TUNING_H
#define TASKS_POSE_TUNING_H

/* The model. */
static const double FINE_SPACING = 1 / 100.0, COARSE_SPACING = 1 / 32.0; /* of its surfels */
static const double MAX_MEAN_ASYMMETRY =
    0.035; /* of a declared symmetry; BOP lists scans that are only nearly symmetric */
static const double SELF_SIMILAR_ASYMMETRY = 0.012;
static const double MAX_DIAMETER_OVER_EXTENT = 5, MIN_DIAMETER_PIXELS = 14; /* past these, a unit is probably wrong */

/* Point pair features and Hough voting. */
enum { DISTANCE_BINS = 20, ANGLE_BINS = 12 }; /* over a diameter, and over 180 degrees */
/* Pairs on a flat face share their features. Keeping only some saves time, and lets distinctive pairs outvote them. */
enum { MAX_FEATURE_ENTRIES = 96 };
enum { SURFELS_PER_REFERENCE = 6, MIN_REFERENCES = 60, MAX_REFERENCES = 5000, PEAKS_PER_REFERENCE = 2 };
static const double PPF_SPACING = 1 / 18.0;
static const double MIN_PAIR_COSINE = -0.75; /* no camera sees both of two surfels whose normals differ more */

/* Pose clustering, which makes hypotheses in batches. */
enum { PEAKS_PER_HYPOTHESIS = 16, MIN_BATCH = 24, MAX_BATCH = 120 };
static const double POSE_CLUSTER_RADIUS = 0.1;

/* The principal-axes method: the gap that separates clusters of points, and a cluster's greatest standard deviation. */
static const double CLUSTER_GAP = 0.04, MAX_CLUSTER_SPREAD = 0.6;

/* ICP. */
enum { COARSE_ICP_POINTS = 160, COARSE_ICP_ITERATIONS = 8, FINE_ICP_POINTS = 900, FINE_ICP_ITERATIONS = 15 };
static const double COARSE_ICP_DISTANCE = 0.1; /* the first correspondence distance */
/* A direction is weak if moving along it raises the mean squared residual by less than this share of the motion's
 * square. */
static const double WEAK_EIGENVALUE = 0.008;

/* Verification. */
static const double MIN_INLIER_TOLERANCE = 0.025;
static const double INLIER_DEVIATIONS = 5;        /* of the sensor's white noise, whose tails are long at edges */
static const double INLIER_RIPPLE_DEVIATIONS = 2; /* of all its noise, where ripple is the larger part */
static const double RENDERED_DIAMETER = 88;       /* pixels */
enum { EDGE_UNCERTAINTY = 3 };                    /* pixels of the search frame by which sensors widen objects */
static const double MIN_INCIDENCE_COSINE = 0.35;  /* a surface seen more obliquely violates no free space */
static const double CREASE_SINE = 0.6;            /* of the least angle at which a neighbour meets the surface */
/* How far a surface is followed past the model. Without a mask it may be that of a neighbour that touches. */
static const double MASKED_BAND = 0.3, UNMASKED_BAND = 0.15;
/* Penalties for each pixel, where an inlier counts 1. The second is divided by the band, since a wider one finds more.
 */
static const double VIOLATION_WEIGHT = 3, UNEXPLAINED_WEIGHT = 1.2, OCCLUSION_WEIGHT = 0.2, PENETRATION_WEIGHT = 2;

/* Selection. */
enum { MAX_FINE_ICP_RUNS = 8 }; /* among the hypotheses that overlap one leader */
static const double SAME_POSE = 0.03, DISTINCT_POSE = 0.08, PERTURBATION = 0.18; /* as pose_distance measures them */
static const double PROMISING_SCORE = 0.3;                                       /* the least that is worth refining */
static const double CONTENDING_SHARE = 0.75; /* of the leader's score, for fine ICP */
static const double SIMILAR_VARIANCES = 0.6; /* the ratio above which a quarter turn may swap two principal axes */
/* An alternative scores within the first, plus the second times what the best lacks of 1. */
static const double ALTERNATIVE_GAP = 0.02, ALTERNATIVE_GAP_PER_MISFIT = 0.2;

/* Acceptance. */
enum { MIN_INLIER_PIXELS = 150, MAX_REJECTIONS = 4 };          /* the second in one batch */
static const double MIN_VISIBLE = 0.2;                         /* inliers over rendered pixels */
static const double LOCATED_SCORE = 0.45, TRACKED_SCORE = 0.6; /* in a mask, and from a prior */
/* Where nothing says that the object is there, a pose must beat what clutter scores by chance, which is more for a
 * small area. */
static const double SEARCHED_SCORE = 0.65, CHANCE_PATCHES = 5, MAX_CHANCE_SCORE = 0.9;
/* A shape that fits in several ways, or slides easily, also needs this share of what is left to a perfect score. */
static const double AMBIGUOUS_SHARE = 0.5, SLIDING_SHARE = 0.3, SLIDING_EIGENVALUE = 0.012;
static const double MASKED_RETRY_TOLERANCE = 2; /* a factor on the inlier tolerance when a mask yields nothing */
static const double LOOK_ALIKE_GAP = 0.05;      /* below the best instance's visible score */

/* An instance's mask holds the points this near its surface. The second is in metres. */
static const double MASK_DISTANCE = 0.02, MIN_MASK_DISTANCE = 0.004;

#endif
