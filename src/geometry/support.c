/* RANSAC on a grid of samples, then least squares on the samples that agree. */
#include "geometry/support.h"

#include "core/common.h"
#include "geometry/plane_sums.h"
#include "geometry/rigid.h"

enum { GRID = 24, TRIALS = 96, REFITS = 3, MIN_POINTS = 20 };
static const double MIN_SHARE = 0.2;

/* About twice the depth noise of a Kinect-class sensor, which grows with the square of range. */
static double tolerance_at(vec3 point)
{
    return 0.0015 + 0.002 * point.z * point.z;
}

static support_plane plane_through(vec3 point, vec3 normal)
{
    vec3 up = vec3_scale(vec3_unit(normal), vec3_dot(normal, point) > 0 ? -1 : 1);
    return (support_plane){up, .offset = -vec3_dot(up, point)};
}

/* A point underneath counts against a plane, so that the top of a large object does not pass for the table. */
static int score(const support_plane *plane, const vec3 *points, int count)
{
    int total = 0;
    for (int i = 0; i < count; i++) {
        double height = height_above(plane, points[i]), tolerance = tolerance_at(points[i]);
        total += 2 * (fabs(height) < tolerance) - (height < -3 * tolerance);
    }
    return total;
}

/* Regresses height on the two directions along the plane, and tilts the plane by the slopes found. */
static bool refit(support_plane *plane, const vec3 *points, int count)
{
    rigid axes = rigid_along(plane->up, (vec3){0});
    vec3 across = axes.y, along = axes.z, near[GRID * GRID], mean = {0};
    int agreeing = 0;
    for (int i = 0; i < count; i++) {
        if (fabs(height_above(plane, points[i])) < tolerance_at(points[i])) {
            near[agreeing++] = points[i];
            mean = vec3_step(mean, 1, points[i]);
        }
    }
    if (agreeing < MIN_POINTS || agreeing < MIN_SHARE * count)
        return false;
    mean = vec3_scale(mean, 1.0 / agreeing);
    plane_sums sums = {0};
    for (int i = 0; i < agreeing; i++) {
        vec3 offset = vec3_subtract(near[i], mean);
        plane_sums_add(&sums, vec3_dot(offset, across), vec3_dot(offset, along), vec3_dot(offset, plane->up));
    }
    vec3 slopes;
    double deviation;
    if (!plane_sums_solve(&sums, &slopes, &deviation))
        return false;
    *plane = plane_through(mean, vec3_step(vec3_step(plane->up, -slopes.x, across), -slopes.y, along));
    plane->noise = deviation * sqrt((agreeing - 3.0) / agreeing);
    return true;
}

bool support_find(const percept_frame *frame, percept_box box, double max_z, support_plane *plane)
{
    vec3 points[GRID * GRID];
    int count = 0;
    for (int row = 0; row < GRID; row++) {
        for (int column = 0; column < GRID; column++) {
            double u = box.u + (column + 0.5) * box.width / GRID - 0.5,
                   v = box.v + (row + 0.5) * box.height / GRID - 0.5;
            count += frame_point(frame, u, v, &points[count]) && points[count].z <= max_z;
        }
    }
    uint64_t seed = 1;
    int best = 0;
    for (int trial = 0; trial < TRIALS && count >= MIN_POINTS; trial++) {
        vec3 corners[3];
        for (int i = 0; i < 3; i++)
            corners[i] = points[random_next(&seed) % count];
        vec3 normal = vec3_cross(vec3_subtract(corners[1], corners[0]), vec3_subtract(corners[2], corners[0]));
        if (!(vec3_length(normal) > 0))
            continue;
        support_plane candidate = plane_through(corners[0], normal);
        int total = score(&candidate, points, count);
        if (total > best) {
            best = total;
            *plane = candidate;
        }
    }
    bool found = best > 0;
    for (int round = 0; found && round < REFITS; round++)
        found = refit(plane, points, count);
    return found;
}
