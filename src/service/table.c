#include "service/table.h"

#include <stddef.h>

#define TASK(name) &name##_task,
#define RESOURCE(name) &name##_resource,
#define NAME(name) #name,

const task_row *const service_tasks[] = {SERVICE_TASKS(TASK) NULL};
const resource_row *const service_resources[] = {SERVICE_RESOURCES(RESOURCE) NULL};
const char *const queue_names[] = {"loop", "write", "read", "files", SERVICE_TASKS(NAME) NULL};
