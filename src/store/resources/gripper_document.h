/* A stored gripper's JSON: the same in requests, in replies and in the state file. */
#ifndef STORE_RESOURCES_GRIPPER_DOCUMENT_H
#define STORE_RESOURCES_GRIPPER_DOCUMENT_H

#include "core/text.h"

#include <cJSON.h>
#include <percept/gripper.h>

#define GRIPPER_KIND "gripper"

/* It points into itself, so it must stay where it was parsed. */
typedef struct {
    percept_gripper gripper;
    percept_solid body[PERCEPT_MAX_BODY_SOLIDS];
    /* For each solid, empty or a stored object's name. The solid is a small cuboid until it is given that mesh. */
    char objects[PERCEPT_MAX_BODY_SOLIDS][NAME_SIZE];
} stored_gripper;

/* `name` is allowed, so that what GET gave can be PUT back. */
percept_status gripper_document_parse(const char *text, size_t size, stored_gripper *stored, percept_error *error);

/* With every default filled in. */
cJSON *gripper_document_describe(const char *name, const stored_gripper *stored);

#endif
