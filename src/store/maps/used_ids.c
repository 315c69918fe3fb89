/* Each record is an empty file called NAME@ID, since a full disk has no block for content. */
#include "store/maps/used_ids.h"

#include "core/file.h"
#include "store/maps/map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name;
    int64_t id;
    char path[PATH_MAX]; /* empty if there is none */
} id_record;

static percept_status consider(void *context, const char *path, const char *file, percept_error *error)
{
    id_record *best = context;
    size_t length = strlen(best->name);
    int64_t id =
        strncmp(file, best->name, length) == 0 && file[length] == '@' ? strtoll(file + length + 1, NULL, 10) : 0;
    if (id > best->id) {
        best->id = id;
        snprintf(best->path, sizeof best->path, "%s", path);
    }
    return PERCEPT_OK;
}

static percept_status find(const state_folder *folder, id_record *record, int64_t *last, percept_error *error)
{
    char path[PATH_MAX];
    percept_error unlisted;
    folder_path(folder, USED_IDS_FOLDER, path);
    if (folder_each(path, consider, record, &unlisted) == PERCEPT_STORAGE)
        return FAIL(error, PERCEPT_STORAGE, "%s", unlisted.detail);
    folder_map_path(folder, record->name, path);
    *last = database_file_last_id(path, &map_format);
    *last = MAX(*last, record->id);
    return PERCEPT_OK;
}

percept_status used_ids_last(const state_folder *folder, const char *name, int64_t *id, percept_error *error)
{
    return find(folder, &(id_record){.name = name}, id, error);
}

percept_status used_ids_remember(const state_folder *folder, const char *name, percept_error *error)
{
    id_record record = {.name = name};
    int64_t last;
    TRY(find(folder, &record, &last, error));
    if (last == record.id)
        return PERCEPT_OK;
    char records[PATH_MAX], file[NAME_MAX], path[PATH_MAX];
    folder_path(folder, USED_IDS_FOLDER, records);
    snprintf(file, sizeof file, "%s@%lld", name, (long long)last);
    TRY(folder_join(records, file, path, error));
    TRY(folder_make(folder, records, error));
    TRY(file_write(path, "", 0, error));
    TRY(file_sync(records, error));
    if (*record.path)
        unlink(record.path);
    return PERCEPT_OK;
}
