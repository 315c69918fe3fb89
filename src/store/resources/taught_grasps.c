#include "store/resources/taught_grasps.h"

#include "core/job.h"
#include "core/json.h"
#include "core/json_write.h"
#include "geometry/pose.h"
#include "store/database.h"
#include "store/resources/object_record.h"

#include <string.h>

#define OF_OBJECT "kind = '" OBJECT_KIND "' AND name = ?1"
static const double MAX_METRES_FROM_ORIGIN = 20; /* CAD files keep their place in an assembly */

static percept_status parse_grasp(percept_job *job, const cJSON *json, stored_grasp *grasp)
{
    static const char *const keys[] = {"position", "orientation", "gripper", "opening", "priority", NULL};
    percept_error *error = &job->error;
    TRY(json_check_keys(json, keys, error));
    TRY(pose_from_json(json, MAX_METRES_FROM_ORIGIN, &grasp->pose, error));
    if (json_field(json, "opening"))
        TRY(json_number(json, "opening", 0.0005, 0.5, &grasp->opening, error));
    if (json_field(json, "priority"))
        TRY(json_number(json, "priority", -1e6, 1e6, &grasp->priority, error));
    if (!json_field(json, "gripper"))
        return PERCEPT_OK;
    const char *name;
    TRY(json_string(json, "gripper", &name, error));
    if (!text_is_name(name))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "gripper: expected the name of a stored gripper");
    grasp->gripper = arena_copy(&job->arena, name, strlen(name), error);
    return grasp->gripper ? PERCEPT_OK : job_failure(job);
}

static percept_status parse_list(percept_job *job, const cJSON *json, stored_grasps *list)
{
    TRY(json_check_keys(json, (const char *[]){"grasps", NULL}, &job->error));
    const cJSON *items = json_field(json, "grasps");
    if (!cJSON_IsArray(items) || cJSON_GetArraySize(items) > MAX_TAUGHT_GRASPS)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "grasps: expected a list of at most %d", MAX_TAUGHT_GRASPS);
    *list = (stored_grasps){.grasps = job_zeroed(job, cJSON_GetArraySize(items), sizeof *list->grasps)};
    if (!list->grasps)
        return job_failure(job);
    for (const cJSON *item = items->child; item; item = item->next, list->count++) {
        if (parse_grasp(job, item, &list->grasps[list->count]) != PERCEPT_OK) {
            error_prefix(&job->error, "grasps[%d]", list->count);
            return job_failure(job);
        }
    }
    return PERCEPT_OK;
}

percept_status taught_grasps_parse(percept_job *job, const char *text, size_t size, stored_grasps *list)
{
    cJSON *json;
    TRY(json_parse_object(text, size, &json, &job->error));
    percept_status status = parse_list(job, json, list);
    cJSON_Delete(json);
    return status;
}

cJSON *taught_grasps_describe(const stored_grasps *list)
{
    cJSON *json = cJSON_CreateObject(), *items = cJSON_AddArrayToObject(json, "grasps");
    for (const stored_grasp *grasp = list->grasps; grasp < list->grasps + list->count; grasp++) {
        cJSON *item = json_add(items, NULL, cJSON_CreateObject());
        json_add_pose(item, &grasp->pose, STORED_DECIMALS);
        if (grasp->gripper)
            cJSON_AddStringToObject(item, "gripper", grasp->gripper);
        if (grasp->opening > 0)
            cJSON_AddNumberToObject(item, "opening", grasp->opening);
        cJSON_AddNumberToObject(item, "priority", grasp->priority);
    }
    return json;
}

typedef struct {
    const char *object, *document;
    memory_arena *arena;
} grasps_row;

static percept_status read_row(sqlite3 *database, void *context, percept_error *error)
{
    grasps_row *row = context;
    sqlite3_stmt *query;
    TRY(database_prepare(database, "SELECT body FROM taught_grasps WHERE " OF_OBJECT,
                         (const char *[]){row->object, NULL}, &query, error));
    int step = sqlite3_step(query);
    percept_status status = step == SQLITE_ROW    ? database_column_text(query, 0, row->arena, &row->document, error)
                            : step == SQLITE_DONE ? PERCEPT_OK
                                                  : database_failure(database, error);
    sqlite3_finalize(query);
    return status;
}

percept_status taught_grasps_read(state_store *state, percept_job *job, const char *object, stored_grasps *list)
{
    grasps_row row = {object, "{\"grasps\": []}", &job->arena};
    TRY(state_get(state, OBJECT_KIND, object, &job->arena, &(const char *){0}, &job->error));
    TRY(state_read(state, read_row, &row, &job->error));
    return taught_grasps_parse(job, row.document, strlen(row.document), list);
}

static percept_status write_row(sqlite3 *database, void *context, percept_error *error)
{
    const grasps_row *row = context;
    sqlite3_stmt *change;
    TRY(database_prepare(database,
                         row->document ? "INSERT OR REPLACE INTO taught_grasps VALUES ('" OBJECT_KIND "', ?1, ?2)"
                                       : "DELETE FROM taught_grasps WHERE " OF_OBJECT,
                         (const char *[]){row->object, row->document, NULL}, &change, error));
    return database_finish(change, error);
}

percept_status taught_grasps_write(state_store *state, const char *object, const char *document, percept_error *error)
{
    return state_write(state, document ? WRITE_ADDS : WRITE_DELETES, write_row,
                       &(grasps_row){object, .document = document}, error);
}

static percept_status guard_mesh(sqlite3 *database, void *context, percept_error *error)
{
    const grasps_row *row = context;
    int64_t stale;
    TRY(database_integer(
        database,
        "SELECT count(*) FROM taught_grasps JOIN documents AS d USING (kind, name) WHERE " OF_OBJECT
        " AND json_extract(d.body, '$.mesh_hash', '$.unit') IS NOT json_extract(?2, '$.mesh_hash', '$.unit')",
        (const char *[]){row->object, row->document, NULL}, &stale, error));
    return stale ? FAIL(error, PERCEPT_CONFLICT,
                        "grasps are taught on the present mesh; first DELETE /v1/objects/%s/grasps", row->object)
                 : PERCEPT_OK;
}

percept_status taught_grasps_guard_mesh(state_store *state, const char *object, const char *document,
                                        percept_error *error)
{
    return state_read(state, guard_mesh, &(grasps_row){object, .document = document}, error);
}
