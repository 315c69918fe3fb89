/* The part of /v1/collisions that takes depth and a path. */
#ifndef SERVICE_TASKS_PATH_H
#define SERVICE_TASKS_PATH_H

#include "service/task.h"

#include <percept/path.h>

extern const option_table path_table;

/* Reads the request's views, of which the first becomes the call's frame. */
percept_status path_run(task_call *call, percept_path_check *found);
void path_to_json(const request *req, const percept_path_check *found, cJSON *json);

/* For a request with no depth, on which they would have no effect. */
percept_status path_refuse_options(request *req);

#endif
