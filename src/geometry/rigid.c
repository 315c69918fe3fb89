#include "geometry/rigid.h"

#include "geometry/pose.h"

rigid rigid_compose(const rigid *b_in_a, const rigid *c_in_b)
{
    return (rigid){rigid_turn(b_in_a, c_in_b->x), rigid_turn(b_in_a, c_in_b->y), rigid_turn(b_in_a, c_in_b->z),
                   rigid_apply(b_in_a, c_in_b->origin)};
}

rigid rigid_inverse(const rigid *move)
{
    return (rigid){{move->x.x, move->y.x, move->z.x},
                   {move->x.y, move->y.y, move->z.y},
                   {move->x.z, move->y.z, move->z.z},
                   vec3_scale(rigid_turn_back(move, move->origin), -1)};
}

rigid rigid_rotation(vec3 turn, vec3 pivot)
{
    double angle = vec3_length(turn);
    vec3 axis = vec3_scale(turn, angle > 0 ? sin(angle / 2) / angle : 0);
    rigid move = rigid_from_pose(&(percept_pose){.orientation = {axis.x, axis.y, axis.z, cos(angle / 2)}});
    move.origin = vec3_subtract(pivot, rigid_turn(&move, pivot));
    return move;
}

rigid rigid_along(vec3 x, vec3 origin)
{
    vec3 y = vec3_unit(vec3_cross(x, fabs(x.x) < 0.7 ? (vec3){1, 0, 0} : (vec3){0, 1, 0}));
    return (rigid){x, y, vec3_cross(x, y), origin};
}

rigid rigid_from_pose(const percept_pose *pose)
{
    percept_pose turn = {.orientation = pose->orientation};
    return (rigid){percept_pose_apply(&turn, (vec3){1, 0, 0}), percept_pose_apply(&turn, (vec3){0, 1, 0}),
                   percept_pose_apply(&turn, (vec3){0, 0, 1}), pose->position};
}

percept_pose rigid_to_pose(const rigid *move)
{
    return (percept_pose){move->origin, quaternion_from_axes(move->x, move->y, move->z)};
}
