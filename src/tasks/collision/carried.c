#include "tasks/collision/carried.h"

#include <string.h>

static percept_status add_gripper(percept_job *job, const percept_path_options *options, carried_shape *carried,
                                  solid *jaws)
{
    const percept_gripper *gripper = options->gripper;
    gripper_shape shape;
    TRY(percept_gripper_check(gripper, &job->error));
    TRY(gripper_shape_create(job, gripper, &shape));
    carried->has_jaws = gripper->type == PERCEPT_PARALLEL;
    if (carried->has_jaws && !isnan(options->opening)) {
        if (!(options->opening >= 0 && options->opening <= gripper->max_opening))
            return JOB_FAIL(job, PERCEPT_BAD_OPTION, "opening: expected 0 to this gripper's %g, in metres",
                            gripper->max_opening);
        gripper_shape_open(&shape, options->opening);
    }
    *jaws = shape.solids[1];
    jaws->half.x += jaws->pose.origin.x;
    jaws->pose.origin.x = 0;
    carried->first_sure = carried->has_jaws && options->part && isnan(options->opening);
    if (carried->first_sure)
        shape.solids[1] = *jaws;
    carried->count = carried->gripper_count = shape.count - carried->first_sure;
    memcpy(carried->solids, shape.solids + carried->first_sure, carried->count * sizeof(solid));
    return PERCEPT_OK;
}

percept_status carried_create(percept_job *job, const percept_path_options *options, carried_shape *carried)
{
    solid jaws = {0};
    *carried = (carried_shape){.count = 0};
    if (!options->gripper && !options->part)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "gripper: nothing is carried; give a gripper, a part or both");
    if (options->gripper)
        TRY(add_gripper(job, options, carried, &jaws));
    if (!carried->has_jaws && !isnan(options->opening))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "opening: it has no effect without a gripper that has fingers");
    if (options->part) {
        rigid pose = rigid_from_pose(&options->part_in_tool);
        percept_solid placed = {PERCEPT_MESH, options->part_in_tool, .mesh = options->part};
        TRY(error_within("object_in_tool", solid_check(&placed, &job->error), &job->error));
        TRY(solid_from_mesh(job, options->part, &pose, &carried->solids[carried->count++]));
    }
    carried->solids[carried->count] = jaws;
    return PERCEPT_OK;
}
