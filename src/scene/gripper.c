#include "scene/gripper.h"

#include "core/job.h"

static const double HAND_LENGTH = 0.04, TUBE_LENGTH = 0.1; /* metres, of the implied bodies */

percept_status percept_gripper_check(const percept_gripper *gripper, percept_error *error)
{
    const percept_gripper_type type = gripper->type;
    const struct {
        percept_gripper_type type;
        const char *name;
        double value, least, most;
    } fields[] = {
        {PERCEPT_PARALLEL, "max_opening", gripper->max_opening, 0.002, 0.5},
        {PERCEPT_PARALLEL, "finger_width", gripper->finger_width, 0.001, 0.2},
        {PERCEPT_PARALLEL, "finger_thickness", gripper->finger_thickness, 0.0005, 0.1},
        {PERCEPT_PARALLEL, "finger_length", gripper->finger_length, 0.005, 0.4},
        {PERCEPT_PARALLEL, "clearance", gripper->clearance, 0, MIN(gripper->max_opening, gripper->finger_length) / 3},
        {PERCEPT_SUCTION, "cup_diameter", gripper->cup_diameter, 0.002, 0.3},
        {PERCEPT_SUCTION, "cup_length", gripper->cup_length, 0.002, 0.5},
        {PERCEPT_SUCTION, "clearance", gripper->clearance, 0, 0.05},
    };
    if (type != PERCEPT_PARALLEL && type != PERCEPT_SUCTION)
        return FAIL(error, PERCEPT_BAD_OPTION, "type: expected parallel or suction");
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i].type == type && !(fields[i].value >= fields[i].least && fields[i].value <= fields[i].most))
            return FAIL(error, PERCEPT_BAD_OPTION, "%s: expected %g to %g, in metres", fields[i].name, fields[i].least,
                        fields[i].most);
    }
    if (gripper->body_count < 0 || gripper->body_count > (gripper->body ? PERCEPT_MAX_BODY_SOLIDS : 0))
        return FAIL(error, PERCEPT_BAD_OPTION, "body: expected at most %d solids", PERCEPT_MAX_BODY_SOLIDS);
    for (int i = 0; i < gripper->body_count; i++)
        TRY(error_within("body", solid_check(&gripper->body[i], error), error));
    return PERCEPT_OK;
}

/* A solid on the tool's axis, which reaches back from `front`. */
static solid on_axis(percept_solid_kind kind, double x, double y, double front, double length)
{
    solid made = solid_cuboid(RIGID_IDENTITY, (vec3){x, y, length});
    made.kind = kind;
    made.pose.origin.z = front - length / 2;
    return made;
}

percept_status gripper_shape_create(percept_job *job, const percept_gripper *gripper, gripper_shape *shape)
{
    solid *solids = shape->solids;
    double cup = gripper->cup_diameter, thickness = gripper->finger_thickness, width = gripper->finger_width;
    if (gripper->type == PERCEPT_SUCTION) {
        shape->tip_count = 1;
        solids[0] = on_axis(PERCEPT_CYLINDER, cup, cup, 0, gripper->cup_length);
        solids[1] = on_axis(PERCEPT_CYLINDER, cup, cup, -gripper->cup_length, TUBE_LENGTH);
    } else {
        shape->tip_count = 2;
        solids[0] = solids[1] = on_axis(PERCEPT_CUBOID, thickness, width, 0, gripper->finger_length);
        solids[2] = on_axis(PERCEPT_CUBOID, gripper->max_opening + 2 * thickness, 2 * width, -gripper->finger_length,
                            HAND_LENGTH);
        gripper_shape_open(shape, gripper->max_opening);
    }
    shape->count = shape->tip_count + (gripper->body ? gripper->body_count : 1);
    for (int i = 0; i < gripper->body_count; i++)
        TRY(error_within("body", solid_create(job, &gripper->body[i], &solids[shape->tip_count + i]), &job->error));
    return PERCEPT_OK;
}

void gripper_shape_open(gripper_shape *shape, double opening)
{
    for (int side = 0; shape->tip_count == 2 && side < 2; side++)
        shape->solids[side].pose.origin.x = (side ? 1 : -1) * (opening / 2 + shape->solids[side].half.x);
}
