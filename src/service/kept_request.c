#include "service/kept_request.h"

#include "core/json.h"
#include "service/task.h"
#include "service/tasks/posted_views.h"

#include <stdio.h>
#include <string.h>

/* So that whoever unpacks a saved result can open its frames. */
static const char *suffix_of(const request_file *part)
{
    static const char *const starts[][2] = {{"\x89PNG", "png"},   {"\xff\xd8", "jpg"}, {"II*", "tiff"},
                                            {"\x93NUMPY", "npy"}, {"ply", "ply"},      {"# .PCD", "pcd"},
                                            {"P5", "pgm"}};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (part->size >= strlen(starts[i][0]) && memcmp(part->bytes, starts[i][0], strlen(starts[i][0])) == 0)
            return starts[i][1];
    }
    return "bin";
}

static cJSON *add_named(cJSON *list, const char *name, const char *key, const char *text)
{
    cJSON *item = json_add(list, NULL, cJSON_CreateObject());
    cJSON_AddStringToObject(item, "name", name);
    cJSON_AddStringToObject(item, key, text);
    return item;
}

kept_request kept_request_make(const request *req, const read_log *reads)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "version", PACKAGE_VERSION);
    cJSON_AddStringToObject(json, "task", req->route->task->name);
    if (req->names[0])
        cJSON_AddStringToObject(json, "map", req->names[0]);
    cJSON *options = cJSON_AddArrayToObject(json, "options"), *parts = cJSON_AddArrayToObject(json, "parts");
    for (const option_text *option = req->options.first_text; option; option = option->next)
        add_named(options, option->name, "value", option->text);
    for (int i = 0; i < req->file_count; i++) {
        const char *name = req->files[i].name ? req->files[i].name : req->route->files->name;
        char file[NAME_SIZE];
        snprintf(file, sizeof file, "%d-%s.%s", i, name, suffix_of(&req->files[i]));
        add_named(parts, name, "file", file);
    }
    cJSON *stored = cJSON_AddArrayToObject(json, "stored");
    for (const logged_read *read = reads->reads; read; read = read->next)
        cJSON_AddRawToObject(add_named(stored, read->name, "kind", read->kind), "document", read->text);
    cJSON_AddBoolToObject(json, "all_views", reads->has_all_views);
    cJSON_AddBoolToObject(json, "replayed", req->is_replay);
    kept_request kept = {.parts = req->files, req->file_count};
    bool is_whole = json_print(&req->job->arena, json, &kept.json, &(percept_error){0}) == PERCEPT_OK;
    return is_whole && !reads->has_gaps ? kept : (kept_request){0};
}

percept_status kept_request_list(percept_job *job, const cJSON *json, const char *list, const char *key,
                                 const cJSON **first)
{
    const cJSON *items = json_field(json, list);
    bool is_sound = cJSON_IsArray(items);
    *first = is_sound ? items->child : NULL;
    for (const cJSON *item = *first; item; item = item->next)
        is_sound &= cJSON_IsObject(item) && kept_text(item, "name") && kept_text(item, key);
    return is_sound ? PERCEPT_OK : JOB_FAIL(job, PERCEPT_BAD_FILE, "%s: expected a list of name and %s", list, key);
}

/* Gives the number of depth parts. */
static int take_parts(request *again, const cJSON *part, const kept_request *kept)
{
    int depths = 0;
    for (int i = 0; part && i < kept->part_count; part = part->next, i++) {
        const char *name = kept_text(part, "name");
        depths += strcmp(name, "depth") == 0;
        if (strcmp(name, "mask") != 0)
            again->files[again->file_count++] = (request_file){name, kept->parts[i].bytes, kept->parts[i].size};
    }
    return depths;
}

static percept_status read_frame(request *again, const cJSON *json, const kept_request *kept, int view,
                                 percept_frame *frame)
{
    const option_table *const tables[OPTION_MAX_GROUPS + 1] = {&views_table, &geometry_table, &picture_table};
    const cJSON *item;
    TRY(kept_request_list(again->job, json, "parts", "file", &item));
    int depths = take_parts(again, item, kept);
    if (view >= depths)
        return JOB_FAIL(again->job, PERCEPT_NOT_FOUND, "this result was posted with %d depth parts", depths);
    TRY(request_start_options(again, depths > 1 ? tables : tables + 1));
    TRY(kept_request_list(again->job, json, "options", "value", &item));
    for (; item; item = item->next) {
        const char *name = kept_text(item, "name");
        if (options_find(&again->options, name) && strcmp(name, "max_age_ms") != 0)
            TRY(options_assign(&again->options, name, kept_text(item, "value")));
    }
    again->recalled = json_field(json, "stored");
    if (depths == 1)
        return posted_frame_read(again, frame);
    percept_frame frames[MAX_POSTED_VIEWS];
    TRY(posted_views_read(again, frames, &depths));
    *frame = frames[view];
    return PERCEPT_OK;
}

percept_status kept_request_frame(const request *req, const kept_request *kept, int view, percept_frame *frame)
{
    request again = {req->job, req->route, .state = req->state};
    cJSON *json;
    TRY(json_parse_object(kept->json, strlen(kept->json), &json, &req->job->error));
    percept_status status = read_frame(&again, json, kept, view, frame);
    cJSON_Delete(json);
    return status;
}
