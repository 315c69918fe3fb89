/* What the route of picks takes from those of the tasks that it joins. */
#ifndef SERVER_ROUTES_FINDINGS_H
#define SERVER_ROUTES_FINDINGS_H

#include "image/overlay.h"
#include "server/request.h"

#include <percept/affordance.h>
#include <percept/grasp.h>
#include <percept/pose.h>

#define GRASP_COUNT_ROW(offset)                                                                                        \
    {                                                                                                                  \
        "count", OPTION_INTEGER, offset, "The most grasps to give.", AS_TEXT(PERCEPT_GRASP_DEFAULT_COUNT), .min = 1,   \
                                                                                                           .max = 100  \
    }
#define MIN_QUALITY_ROW(offset, fallback)                                                                              \
    {                                                                                                                  \
        "min_quality", OPTION_NUMBER, offset, "Leave out grasps below this quality.", AS_TEXT(fallback), .min = 0,     \
                                                                                                         .max = 1      \
    }
#define GRIPPER_ROW(offset)                                                                                            \
    {                                                                                                                  \
        "gripper", OPTION_NAME, offset, .meaning = "A stored gripper, in place of one that opens 0.085 m."             \
    }

/* grasps.c. A NULL name leaves the gripper as it is. */
percept_status grasps_load_gripper(request *req, const char *name, percept_gripper *gripper);
/* An object with `grasps` and `rejected`. */
cJSON *grasps_findings(const percept_grasps *found, bool metric);

/* affordances.c */
void affordances_describe(cJSON *item, const percept_part *part);
void affordances_add_classes(cJSON *json);

/* poses.c. The object goes back by object_return. */
percept_status poses_borrow_object(request *req, const char *name, const percept_object **object);
/* Finds it as POST /v1/poses does by default. */
percept_status poses_locate(request *req, const char *name, const percept_object *object, const percept_frame *frame,
                            percept_instances *found);
void poses_add(cJSON *json, const char *name, const percept_instances *found);

#endif
