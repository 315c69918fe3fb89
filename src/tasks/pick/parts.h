/* Grasps on parts whose mesh and pose are known. */
#ifndef TASKS_PICK_PARTS_H
#define TASKS_PICK_PARTS_H

#include "tasks/grasp/planner.h"

#include <percept/pick.h>

/* parts.c. The pixels that show each part, numbered in the order of the poses. */
percept_status parts_label(percept_job *job, const percept_object *object, const percept_frame *frame,
                           const percept_instances *poses, instance_map *map);
/* Makes a target of each part, and offers its taught grasps or, with none, searches its mesh. */
percept_status parts_search(grasp_planner *planner, const percept_pick_options *options,
                            const percept_instances *poses);

/* taught.c. Offers one grasp and its symmetric copies on each target. */
percept_status taught_search(grasp_planner *planner, const percept_object *object, const percept_taught_grasp *grasp);

#endif
