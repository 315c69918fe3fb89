/* Signed distances to a cuboid or a cylinder at the origin. They are convex functions, so each gradient gives a plane
 * that bounds the distance from below everywhere. */
#ifndef GEOMETRY_CONVEX_H
#define GEOMETRY_CONVEX_H

#include "core/common.h"
#include "geometry/vector.h"

typedef struct {
    double distance; /* negative inside */
    vec3 gradient;
} distance_bound;

INLINE distance_bound cuboid_distance(vec3 half, vec3 point)
{
    vec3 gap = {fabs(point.x) - half.x, fabs(point.y) - half.y, fabs(point.z) - half.z};
    vec3 way = {MAX(gap.x, 0), MAX(gap.y, 0), MAX(gap.z, 0)};
    double distance = vec3_length(way);
    if (distance > 0) {
        way = vec3_scale(way, 1 / distance);
    } else {
        distance = MAX(gap.x, MAX(gap.y, gap.z));
        way = distance == gap.x ? (vec3){1, 0, 0} : distance == gap.y ? (vec3){0, 1, 0} : (vec3){0, 0, 1};
    }
    return (distance_bound){distance, {copysign(way.x, point.x), copysign(way.y, point.y), copysign(way.z, point.z)}};
}

/* A round one is a cylinder along z. */
INLINE distance_bound convex_distance(vec3 half, bool is_round, vec3 point)
{
    if (!is_round)
        return cuboid_distance(half, point);
    double radius = sqrt(point.x * point.x + point.y * point.y);
    distance_bound flat = cuboid_distance((vec3){half.x, INFINITY, half.z}, (vec3){radius, 0, point.z});
    double outward = radius > 0 ? flat.gradient.x / radius : 0;
    return (distance_bound){flat.distance, {outward * point.x, outward * point.y, flat.gradient.z}};
}

/* The least distance along a segment, by Kelley's cutting planes. It is at most 0.05 mm too low, or else at least
 * `limit`. The gradient bounds the distance of any parallel segment of the same length. */
INLINE distance_bound convex_segment_distance(vec3 half, bool is_round, vec3 start, vec3 end, double limit)
{
    enum { MAX_CUTS = 20 };
    const double tolerance = 5e-5;
    vec3 along = vec3_subtract(end, start);
    distance_bound ends[2] = {convex_distance(half, is_round, start)}, bound = ends[0];
    double at[2] = {0, 1}, slopes[2] = {vec3_dot(ends[0].gradient, along)};
    if (slopes[0] >= 0)
        return ends[0];
    ends[1] = convex_distance(half, is_round, end);
    if ((slopes[1] = vec3_dot(ends[1].gradient, along)) <= 0)
        return ends[1];
    for (int cut = 0; cut < MAX_CUTS; cut++) {
        double spread = 1 / (slopes[1] - slopes[0]), share = slopes[1] * spread;
        double t = (ends[0].distance - ends[1].distance + slopes[1] * at[1] - slopes[0] * at[0]) * spread;
        bound = (distance_bound){ends[0].distance + slopes[0] * (t - at[0]),
                                 vec3_step(vec3_scale(ends[0].gradient, share), 1 - share, ends[1].gradient)};
        if (bound.distance >= limit || MIN(ends[0].distance, ends[1].distance) - bound.distance < tolerance)
            break;
        distance_bound inner = convex_distance(half, is_round, vec3_step(start, t, along));
        double slope = vec3_dot(inner.gradient, along);
        int side = slope > 0;
        ends[side] = inner;
        slopes[side] = slope;
        at[side] = t;
    }
    return bound;
}

#endif
