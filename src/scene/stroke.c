#include "scene/stroke.h"

#include "geometry/convex.h"

static rigid into_solid(const solid *shape, const rigid *tool, const rigid *frame)
{
    rigid placed = rigid_compose(tool, &shape->pose), inverse = rigid_inverse(&placed);
    return rigid_compose(&inverse, frame);
}

stroke stroke_create(const solid *shape, const rigid *from, const rigid *to, double turn, const rigid *frame)
{
    return (stroke){shape, into_solid(shape, from, frame), into_solid(shape, to, frame), .turn = turn};
}

/* The separating plane at the centre bounds the whole box. A mesh, which need not be convex, has only that of its
 * bounding cuboid, and the distance at the centre less the box's radius. */
double stroke_box_distance(stroke *moving, const oriented_box *box, double limit)
{
    const solid *shape = moving->shape;
    vec3 start = rigid_apply(&moving->start, box->centre), end = rigid_apply(&moving->end, box->centre);
    double radius = box_radius(box), reach = limit + radius;
    distance_bound bound = convex_segment_distance(shape->half, shape->kind == PERCEPT_CYLINDER, start, end, reach);
    vec3 normal = rigid_rotate_back(&moving->start, bound.gradient);
    double extent = moving->turn * radius;
    for (int axis = 0; axis < 3; axis++)
        extent += fabs(vec3_dot(normal, box->axes[axis]));
    double least = bound.distance - MIN(extent, radius);
    if (least >= limit || shape->kind != PERCEPT_MESH)
        return least;
    double centre = solid_segment_distance(shape, start, end, reach, reach + 1e-6, &moving->hint);
    return centre - radius >= limit ? centre - radius : least;
}

oriented_box box_of_cuboid(const rigid *pose, vec3 half)
{
    return (oriented_box){pose->origin,
                          {vec3_scale(pose->x, half.x), vec3_scale(pose->y, half.y), vec3_scale(pose->z, half.z)}};
}

oriented_box box_transform(const rigid *transform, const oriented_box *box)
{
    return (oriented_box){rigid_apply(transform, box->centre),
                          {rigid_rotate(transform, box->axes[0]), rigid_rotate(transform, box->axes[1]),
                           rigid_rotate(transform, box->axes[2])}};
}

void box_split(const oriented_box *box, oriented_box halves[2])
{
    int longest = 0;
    for (int axis = 1; axis < 3; axis++) {
        if (vec3_dot(box->axes[axis], box->axes[axis]) > vec3_dot(box->axes[longest], box->axes[longest]))
            longest = axis;
    }
    for (int side = 0; side < 2; side++) {
        halves[side] = *box;
        halves[side].axes[longest] = vec3_scale(box->axes[longest], 0.5);
        halves[side].centre = vec3_step(box->centre, side ? 0.5 : -0.5, box->axes[longest]);
    }
}
