#include "core/json_write.h"

#include "core/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local bool allocation_failed;

static void *watched_malloc(size_t size)
{
    void *memory = malloc(size);
    allocation_failed |= !memory;
    return memory;
}

void json_watch_allocations(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){watched_malloc, free});
}

void json_begin(void)
{
    allocation_failed = false;
}

bool json_is_whole(void)
{
    return !allocation_failed;
}

percept_status json_print(memory_arena *arena, cJSON *json, const char **text, percept_error *error)
{
    char *printed = json_is_whole() ? cJSON_PrintUnformatted(json) : NULL;
    if (!printed)
        error_set(error, PERCEPT_NO_MEMORY, "out of memory for JSON");
    *text = printed ? arena_copy(arena, printed, strlen(printed), error) : NULL;
    cJSON_free(printed);
    cJSON_Delete(json);
    return *text ? PERCEPT_OK : failure(error);
}

cJSON *json_add(cJSON *parent, const char *key, cJSON *item)
{
    if (key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    return NULL;
}

void json_add_rounded(cJSON *parent, const char *key, double value, int decimals)
{
    double factor = pow(10, decimals);
    /* Adding 0 turns -0 into 0. */
    json_add(parent, key, cJSON_CreateNumber(round(value * factor) / factor + 0.0));
}

void json_add_numbers(cJSON *parent, const char *key, const double *values, int count, int decimals)
{
    cJSON *list = json_add(parent, key, cJSON_CreateArray());
    for (int i = 0; i < count; i++)
        json_add_rounded(list, NULL, values[i], decimals);
}

void json_add_point(cJSON *parent, const char *key, percept_vector point)
{
    json_add_numbers(parent, key, (double[]){point.x, point.y, point.z}, 3, METRIC_DECIMALS);
}

void json_add_box(cJSON *parent, const char *key, percept_box box)
{
    json_add(parent, key, cJSON_CreateIntArray((int[]){box.u, box.v, box.width, box.height}, 4));
}

void json_add_pose(cJSON *object, const percept_pose *pose, int decimals)
{
    json_add_numbers(object, "position", (double[]){pose->position.x, pose->position.y, pose->position.z}, 3, decimals);
    cJSON *orientation = cJSON_AddObjectToObject(object, "orientation");
    json_add_rounded(orientation, "x", pose->orientation.x, decimals);
    json_add_rounded(orientation, "y", pose->orientation.y, decimals);
    json_add_rounded(orientation, "z", pose->orientation.z, decimals);
    json_add_rounded(orientation, "w", pose->orientation.w, decimals);
}
