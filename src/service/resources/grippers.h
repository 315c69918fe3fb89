/* Stored grippers, for the tasks that move one. */
#ifndef SERVICE_RESOURCES_GRIPPERS_H
#define SERVICE_RESOURCES_GRIPPERS_H

#include "service/request.h"

#include <percept/gripper.h>

/* The one that the option `gripper` names, with the meshes of its body. They belong to the request's job. A NULL name
 * leaves the gripper as it is. */
percept_status gripper_load(request *req, const char *name, percept_gripper *gripper);

#endif
