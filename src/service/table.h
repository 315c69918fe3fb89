/* Every task and every stored resource. Routes, work queues, metrics, model loaders and the OpenAPI document are made
 * from these. ROW(grasp) stands for `grasp_task` in tasks/grasp.c, and ROW(map) for `map_resource` in resources/. */
#ifndef SERVICE_TABLE_H
#define SERVICE_TABLE_H

#define SERVICE_TASKS(ROW) ROW(grasp) ROW(pick) ROW(affordance) ROW(segment) ROW(pose) ROW(collision) ROW(place)
#define SERVICE_RESOURCES(ROW)                                                                                         \
    ROW(object) ROW(view) ROW(keyframe) ROW(map) ROW(camera) ROW(calibration) ROW(gripper) ROW(bin) ROW(taught_grasp)

typedef struct task_row task_row;
typedef struct resource_row resource_row;

#define DECLARE_TASK(name) extern const task_row name##_task;
#define DECLARE_RESOURCE(name) extern const resource_row name##_resource;
SERVICE_TASKS(DECLARE_TASK)
SERVICE_RESOURCES(DECLARE_RESOURCE)

/* Each ends with NULL. */
extern const task_row *const service_tasks[];
extern const resource_row *const service_resources[];

#define TASK_QUEUE(name) QUEUE_FOR_##name
#define NUMBER_QUEUE(name) TASK_QUEUE(name),

typedef enum {
    QUEUE_NONE,  /* answered at once on the loop thread: no decoding, computing or disk */
    QUEUE_WRITE, /* the one thread that writes to SQLite; its work is never abandoned */
    QUEUE_READ,  /* stored data and pictures */
    QUEUE_FILES, /* meshes, exports and imports, which may take minutes */
    SERVICE_TASKS(NUMBER_QUEUE) QUEUE_COUNT,
    QUEUE_FIRST_TASK = QUEUE_FILES + 1,
} queue_id;

/* By queue_id. Ends with NULL. */
extern const char *const queue_names[];

#endif
