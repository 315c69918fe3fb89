/* The grasps that are taught on an object's mesh: one JSON document, which belongs to the object. */
#ifndef STORE_RESOURCES_TAUGHT_GRASPS_H
#define STORE_RESOURCES_TAUGHT_GRASPS_H

#include "store/state.h"

#include <cJSON.h>
#include <percept/frame.h>

enum { MAX_TAUGHT_GRASPS = 200 };

typedef struct {
    percept_pose pose;   /* of the tool, in the mesh's frame, in metres */
    const char *gripper; /* or NULL for any */
    double opening;      /* or 0 to fit the mesh */
    double priority;
} stored_grasp;

/* It all belongs to the job. */
typedef struct {
    stored_grasp *grasps;
    int count;
} stored_grasps;

percept_status taught_grasps_parse(percept_job *job, const char *text, size_t size, stored_grasps *list);
cJSON *taught_grasps_describe(const stored_grasps *list);

/* An empty list if the object has none. PERCEPT_NOT_FOUND if it is not stored. */
percept_status taught_grasps_read(state_store *state, percept_job *job, const char *object, stored_grasps *list);
/* Replaces the document of an object that has a mesh, or with NULL deletes it. */
percept_status taught_grasps_write(state_store *state, const char *object, const char *document, percept_error *error);
/* On the writing thread: refuses an object's new document if that has another mesh than grasps were taught on. */
percept_status taught_grasps_guard_mesh(state_store *state, const char *object, const char *document,
                                        percept_error *error);

#endif
