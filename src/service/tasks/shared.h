/* What one task takes from another's options and JSON. */
#ifndef SERVICE_TASKS_SHARED_H
#define SERVICE_TASKS_SHARED_H

#include "service/resources/grippers.h"
#include "service/task.h"

#include <percept/affordance.h>
#include <percept/grasp.h>
#include <percept/pose.h>

// clang-format off
#define GRASP_COUNT_ROW(offset) {"count", OPTION_INTEGER, offset, "The most grasps to give.", \
    AS_TEXT(PERCEPT_GRASP_DEFAULT_COUNT), .min = 1, .max = 100}
#define MIN_QUALITY_ROW(offset, fallback) {"min_quality", OPTION_NUMBER, offset, \
    "Leave out grasps below this quality.", AS_TEXT(fallback), .min = 0, .max = 1}
#define GRIPPER_ROW(offset) {"gripper", OPTION_NAME, offset, \
    .meaning = "A stored gripper, in place of one that opens 0.085 m."}
// clang-format on

/* Adds `grasps` and `rejected`. */
void grasps_add(cJSON *json, const percept_grasps *found, bool metric);

/* The names of the label picture's values. */
void segments_add_classes(cJSON *json, const percept_segment_model *model);
void affordances_add_classes(cJSON *json);
/* Tints the overlay's labels, and adds their legend. */
void affordances_explain_colours(overlay *drawing);
/* The loaded segmenter of instances, or NULL. */
const percept_segment_model *affordances_segmenter(request *req);
/* Its label, score, box, area and outline. */
void segments_describe(cJSON *item, const percept_segment *segment);
void affordances_describe(cJSON *item, const percept_part *part);

void poses_add(cJSON *json, const char *name, const percept_instances *found);

/* class_hint.c. The class of the object's name in the segmenter `named` or, for NULL, in the default one. If that has
 * none, the outputs are left as they are. */
percept_status class_hint_choose(const task_call *call, const char *object, const char *named, percept_class_hint *hint,
                                 const char **model_name);

#endif
