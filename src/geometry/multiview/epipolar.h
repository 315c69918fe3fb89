#ifndef GEOMETRY_MULTIVIEW_EPIPOLAR_H
#define GEOMETRY_MULTIVIEW_EPIPOLAR_H

#include <stdbool.h>

/* Where one point lies in two pictures. Each picture's coordinates should run from about -1 to 1. */
typedef struct {
    double first[2], second[2];
    bool is_inlier;
} point_pair;

/* Marks the pairs that one motion of an uncalibrated camera explains to within `tolerance`, by RANSAC over fundamental
 * matrices. With fewer than nine, which some motion always fits, it marks none. */
void epipolar_mark_inliers(point_pair *pairs, int count, double tolerance);

#endif
