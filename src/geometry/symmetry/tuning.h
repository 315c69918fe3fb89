/* What counts as a symmetry. Lengths are in the object's diameters. */
#ifndef GEOMETRY_SYMMETRY_TUNING_H
#define GEOMETRY_SYMMETRY_TUNING_H

/* A mesh is taken for CAD if this share of its area lies in triangles with so long an edge, once flat faces have been
 * merged to within the error. No scan is that flat. */
static const double CAD_AREA_SHARE = 0.25, CAD_EDGE = 0.15, FLAT_ERROR = 5e-5;

typedef struct {
    double max_distance, max_mean; /* from the moved surface to the mesh */
    double max_mean_angle;         /* radians between their normals, which tells thin shapes apart */
    double icp_distance;           /* of the last correspondences */
} symmetry_limits;

/* CAD is off only by its tessellation. These let a cylinder of 16 sides be round, and no hexagon however slender. */
static const symmetry_limits CAD_LIMITS = {0.01, 0.0025, 0.22, 0.005};
/* Set by the roughest scans that BOP lists as symmetric: IC-BIN's cup, and LINEMOD's egg box and glue. */
static const symmetry_limits SCAN_LIMITS = {0.12, 0.01, 0.3, 0.04};

/* The pose's inlier tolerance. Only a scan's best symmetry may move a point further off, and only as a scanner's errors
 * do: by no more than so many medians, and in hollows, so that the convex hull changes little. A spout sticks out. */
static const double INLIER_DISTANCE = 0.025, MAX_MEDIANS = 45, MAX_HULL_CHANGE = 0.04;
/* Another's mean distance may be this many times the best one's, or else must be negligible. */
static const double MAX_ROUGHNESSES = 2.5, NEGLIGIBLE_MEAN = 0.006;

#endif
