/* A stored gripper's JSON: the same in requests, in replies and in the state file. */
#ifndef STORE_RESOURCES_GRIPPER_DOCUMENT_H
#define STORE_RESOURCES_GRIPPER_DOCUMENT_H

#include <percept/grasp.h>

#define GRIPPER_KIND "gripper"

/* Only `max_opening` is required. `name` is allowed, so that what GET gave can be PUT back. */
percept_status gripper_document_parse(const char *text, size_t size, percept_gripper *gripper, percept_error *error);

#endif
