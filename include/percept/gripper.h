/* Grippers, in metres in the tool's frame. Its origin is midway between the fingertips, or at the middle of the cup's
 * lip. Its z is the approach, so the gripper lies at negative z, and fingers close along x. */
#ifndef PERCEPT_GRIPPER_H
#define PERCEPT_GRIPPER_H

#include <percept/object.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { PERCEPT_CUBOID, PERCEPT_CYLINDER, PERCEPT_MESH } percept_solid_kind;

typedef struct {
    percept_solid_kind kind;
    percept_pose pose;        /* of its centre, which for a mesh is that of its bounding box */
    percept_vector size;      /* a cuboid's sides; a cylinder's radius in x and its length in z */
    const percept_mesh *mesh; /* in metres; borrowed */
} percept_solid;

typedef enum { PERCEPT_PARALLEL, PERCEPT_SUCTION } percept_gripper_type;

#define PERCEPT_MAX_BODY_SOLIDS 32

typedef struct {
    double max_opening;
    double finger_width;     /* of a pad, across the closing direction */
    double finger_thickness; /* along it */
    double finger_length;    /* from the hand to the tips */
    double clearance;        /* the least gap to the table, the object and its neighbours, on the way in */
    percept_gripper_type type;
    double cup_diameter, cup_length; /* for suction, which has no use for the fingers' fields */
    /* All but the fingers or the cup; borrowed. NULL implies a hand that spans the open fingers, is twice as wide as
     * one and 0.04 m long, or behind a cup a tube as wide as it and 0.1 m long. */
    const percept_solid *body;
    int body_count;
} percept_gripper;

#define PERCEPT_DEFAULT_GRIPPER                                                                                        \
    {                                                                                                                  \
        .max_opening = 0.085, .finger_width = 0.02, .finger_thickness = 0.01, .finger_length = 0.05,                   \
        .clearance = 0.002, .cup_diameter = 0.02, .cup_length = 0.02                                                   \
    }

percept_status percept_gripper_check(const percept_gripper *gripper, percept_error *error);

#ifdef __cplusplus
}
#endif
#endif
