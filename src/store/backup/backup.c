#include "store/backup/backup.h"

#include "core/log.h"
#include "store/backup/tar.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A read transaction, which goes on seeing its file as it was, even once that is changed or deleted. */
typedef struct {
    char member[sizeof MAPS_FOLDER + NAME_SIZE + sizeof MAP_SUFFIX];
    sqlite3 *database;
} snapshot;

typedef struct {
    snapshot files[1 + MAX_MAPS]; /* state.db first */
    int count;
    bool skip_damaged;
} snapshot_set;

static percept_status begin_reading(snapshot *file, const char *path, const database_format *format,
                                    percept_error *error)
{
    TRY(database_open_reader(path, format, &file->database, error));
    return database_execute(file->database, "BEGIN; SELECT count(*) FROM sqlite_schema", error);
}

/* Passes on the outcome for a map, unless the map is at fault and may be left out. */
static percept_status excuse(const snapshot_set *set, const char *member, percept_status status, percept_error *error)
{
    if (!database_content_is_at_fault(status, error))
        return error_within(member, status, error);
    percept_error cause = *error;
    if (!set->skip_damaged)
        return FAIL(error, PERCEPT_BAD_MAP, "%s: %.300s; delete or replace that map, or leave it out with skip_damaged",
                    member, cause.detail);
    log_line("leaving %s out of the backup: %s", member, cause.detail);
    *error = (percept_error){0};
    return PERCEPT_OK;
}

static percept_status snapshot_map(void *context, const char *path, const char *file_name, percept_error *error)
{
    snapshot_set *set = context;
    char name[NAME_SIZE];
    if (!folder_is_map_file(file_name, name))
        return PERCEPT_OK;
    if (set->count > MAX_MAPS)
        return FAIL(error, PERCEPT_CONFLICT, "there are more maps than the limit of %d; delete some", MAX_MAPS);
    snapshot *file = &set->files[set->count];
    snprintf(file->member, sizeof file->member, MAPS_FOLDER "/%s" MAP_SUFFIX, name);
    percept_status status = begin_reading(file, path, &map_format, error);
    if (status == PERCEPT_OK)
        set->count++;
    else
        sqlite3_close(file->database);
    return excuse(set, file->member, status, error);
}

static percept_status snapshot_all(state_folder *folder, snapshot_set *set, percept_error *error)
{
    char path[PATH_MAX];
    TRY(folder_check_whole(folder, error));
    folder_path(folder, STATE_FILE, path);
    set->files[set->count++] = (snapshot){.member = STATE_FILE};
    TRY(error_within(STATE_FILE, begin_reading(set->files, path, &state_format, error), error));
    folder_path(folder, MAPS_FOLDER, path);
    return folder_each(path, snapshot_map, set, error);
}

static percept_status add_file(snapshot_set *set, snapshot *file, const char *copy, tar_writer *writer,
                               percept_error *error)
{
    bool is_map = file != set->files;
    percept_status status = database_copy(file->database, copy, error);
    sqlite3_close(file->database); /* its log grows for as long as it is read */
    file->database = NULL;
    if (status == PERCEPT_OK)
        status = is_map ? map_verify_file(copy, error) : state_verify_file(copy, error);
    if (status == PERCEPT_OK)
        return tar_add(writer, file->member, copy, error);
    return is_map ? excuse(set, file->member, status, error) : error_within(file->member, status, error);
}

static percept_status write_archive(snapshot_set *set, const char *path, percept_error *error)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%.*s-copy", PATH_MAX - 16, path);
    tar_writer *writer;
    percept_status status = tar_create(path, &writer, error);
    for (int i = 0; i < set->count && status == PERCEPT_OK; i++) {
        status = add_file(set, &set->files[i], copy, writer, error);
        database_discard(copy);
    }
    return tar_close(writer, status, error);
}

percept_status backup_write(state_folder *folder, const char *path, bool skip_damaged, percept_error *error)
{
    snapshot_set *set = calloc(1, sizeof *set);
    if (!set)
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a backup");
    set->skip_damaged = skip_damaged;
    folder_begin_change(folder, false);
    percept_status status = snapshot_all(folder, set, error);
    folder_end_change(folder);
    if (status == PERCEPT_OK)
        status = write_archive(set, path, error);
    for (int i = 0; i < set->count; i++)
        sqlite3_close(set->files[i].database);
    free(set);
    return status;
}
