/* Grasps on the right part of a tool, or on a known object. docs/reference/picks.md gives the options and limits. */
#ifndef PERCEPT_PICK_H
#define PERCEPT_PICK_H

#include <percept/affordance.h>
#include <percept/grasp.h>
#include <percept/pose.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sets of affordances have this bit for each label. */
#define PERCEPT_AFFORDANCE_BIT(label) (1U << ((label)-1))

typedef struct {
    percept_grasp_options grasp;
    unsigned hold; /* the fingers close on one of these; with none, on anything */
    unsigned avoid;
    const percept_object *object;           /* unless NULL, only it is picked */
    percept_class_hint hint;                /* for finding it */
    const percept_segment_model *segmenter; /* as for affordances, and in place of that of `grasp` */
    const percept_taught_grasp *taught;     /* on the object; with none, grasps are made from its mesh */
    int taught_count;
} percept_pick_options;

/* Lower than for grasps, since a handle is seldom where its tool balances. */
#define PERCEPT_PICK_DEFAULT_MIN_QUALITY 0.03

/* Holds by grasp or wrap-grasp, and avoids cut. */
extern const percept_pick_options percept_pick_defaults;

#define PERCEPT_PICK_REASONS(X)                                                                                        \
    X(PERCEPT_PICK_FOUND, "found")                                                                                     \
    X(PERCEPT_PICK_NO_SUPPORT, "no_support")           /* the depth shows nothing for things to stand on */            \
    X(PERCEPT_PICK_NO_PART, "no_part")                 /* none to hold */                                              \
    X(PERCEPT_PICK_NO_GRASP, "no_grasp")               /* the counts of rejections say why */                          \
    X(PERCEPT_PICK_NO_OBJECT, "no_object")             /* the object was not found */                                  \
    X(PERCEPT_PICK_UNCERTAIN_BLADE, "uncertain_blade") /* a blade could not be told from its handle */                 \
    X(PERCEPT_PICK_EMPTY, "empty")                                                                                     \
    X(PERCEPT_PICK_NO_BIN, "no_bin")

#define PERCEPT_PICK_REASON_CONSTANT(constant, name) constant,
typedef enum { PERCEPT_PICK_REASONS(PERCEPT_PICK_REASON_CONSTANT) } percept_pick_reason;
#undef PERCEPT_PICK_REASON_CONSTANT

/* It all belongs to the job. */
typedef struct {
    percept_grasps grasps;
    const percept_part **held; /* for each grasp; NULL where it holds no listed part */
    percept_affordances affordances;
    int off_part, near_avoided; /* more rejections */
    percept_pick_reason reason;
    percept_instances instances;   /* of the options' object; a grasp's `instance` counts them from 1 */
    percept_pose *objects_in_tool; /* with that object: its pose in the tool's frame, for each grasp */
} percept_picks;

/* The frame needs depth. With a mask, the fingers close only on what lies inside it. */
percept_status percept_find_picks(percept_job *job, const percept_grasp_model *grasp_model,
                                  const percept_affordance_model *affordance_model, const percept_frame *frame,
                                  const percept_pick_options *options, percept_picks *found);

#ifdef __cplusplus
}
#endif
#endif
