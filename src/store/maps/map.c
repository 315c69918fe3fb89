#include "store/maps/map.h"

#include "tasks/place/landmarks.h"
#include "tasks/place/vocabulary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The bulk of a keyframe has a table of its own, so that starting and listing read only small rows. */
const database_format map_format = {
    "place map",
    0x50434d50, /* "PCMP" */
    (const char *const[]){
        "CREATE TABLE map (model TEXT NOT NULL, vocabulary BLOB NOT NULL) STRICT;"
        "CREATE TABLE keyframes (id INTEGER PRIMARY KEY AUTOINCREMENT, created_at TEXT NOT NULL, captured_at TEXT, "
        "label TEXT, metadata TEXT, pose BLOB, idempotency_key TEXT UNIQUE, request_digest TEXT) STRICT;"
        "CREATE TABLE appearances (id INTEGER PRIMARY KEY REFERENCES keyframes ON DELETE CASCADE, words BLOB NOT NULL, "
        "descriptors BLOB NOT NULL, thumbnail BLOB NOT NULL) STRICT;"
        "CREATE TABLE segments (number INTEGER PRIMARY KEY, postings BLOB NOT NULL) STRICT",
        "CREATE TABLE landmarks (id INTEGER PRIMARY KEY REFERENCES keyframes ON DELETE CASCADE, content BLOB NOT NULL) "
        "STRICT;"
        "CREATE TABLE mask (png BLOB NOT NULL) STRICT",
        NULL,
    },
};

percept_status map_create(const char *path, const char *model, const percept_vocabulary *vocabulary,
                          percept_error *error)
{
    sqlite3 *database;
    sqlite3_stmt *insert;
    TRY(database_open_writer(path, &map_format, &database, error));
    percept_status status =
        database_prepare(database, "INSERT INTO map VALUES (?, ?)", (const char *[]){model, NULL}, &insert, error);
    if (status == PERCEPT_OK) {
        sqlite3_bind_blob64(insert, 2, vocabulary->header, vocabulary->size, SQLITE_STATIC);
        status = database_finish(insert, error);
    }
    if (status == PERCEPT_OK)
        status = database_checkpoint(database, error);
    sqlite3_close(database);
    return status;
}

static percept_status read_identity(place_map *map, percept_error *error)
{
    sqlite3_stmt *row;
    TRY(database_prepare(map->reader, "SELECT model, vocabulary FROM map", NULL, &row, error));
    const char *model = sqlite3_step(row) == SQLITE_ROW ? (const char *)sqlite3_column_text(row, 0) : NULL;
    percept_status status = FAIL(error, PERCEPT_BAD_FILE, "it is damaged: it does not name its model");
    if (model && text_is_name(model)) {
        snprintf(map->model, sizeof map->model, "%s", model);
        const void *bytes = sqlite3_column_blob(row, 1);
        status = percept_vocabulary_open(bytes, sqlite3_column_bytes(row, 1), &map->vocabulary, error);
    }
    sqlite3_finalize(row);
    return status;
}

/* What SQLite cannot know: that each keyframe is whole, and that its text is fit to send to clients. */
static percept_status verify_keyframes(place_map *map, percept_error *error)
{
    sqlite3_stmt *rows;
    TRY(database_prepare(
        map->reader,
        "SELECT id, id BETWEEN 1 AND " AS_TEXT(
            DATABASE_MAX_ID) " AND length(descriptors) = ? AND length(words) % 8 = 0 AND "
                             "coalesce(length(pose), 56) = 56 AND json_valid(coalesce(metadata, '0')), "
                             "created_at || coalesce(captured_at, '') || coalesce(label, '') || coalesce(metadata, '') "
                             "FROM keyframes LEFT JOIN appearances USING (id)",
        NULL, &rows, error));
    sqlite3_bind_int64(rows, 1, (int64_t)percept_vocabulary_descriptor_bytes(map->vocabulary));
    int step;
    while ((step = sqlite3_step(rows)) == SQLITE_ROW && sqlite3_column_int(rows, 1)) {
        const char *text = (const char *)sqlite3_column_text(rows, 2);
        if (!text || !text_is_utf8(text))
            break;
    }
    percept_status status = step == SQLITE_DONE  ? PERCEPT_OK
                            : step == SQLITE_ROW ? FAIL(error, PERCEPT_BAD_FILE, "its keyframe %lld is damaged",
                                                        sqlite3_column_int64(rows, 0))
                                                 : database_failure(map->reader, error);
    sqlite3_finalize(rows);
    return status;
}

static percept_status verify_landmarks(void *unused, sqlite3_stmt *row, percept_error *error)
{
    const void *bytes = sqlite3_column_blob(row, 1);
    return bytes && landmarks_are_sound(&(percept_file){bytes, .size = sqlite3_column_bytes(row, 1)})
               ? PERCEPT_OK
               : FAIL(error, PERCEPT_BAD_FILE, "its keyframe %lld is damaged", sqlite3_column_int64(row, 0));
}

static percept_status verify_content(place_map *map, percept_error *error)
{
    TRY(verify_keyframes(map, error));
    if (!map->is_migrated)
        return PERCEPT_OK;
    TRY(database_each_row(map->reader, "SELECT id, content FROM landmarks", verify_landmarks, NULL, error));
    int64_t is_sound;
    TRY(database_integer(map->reader, "SELECT count(*) <= 1 AND coalesce(max(length(png)), 0) < 1 << 20 FROM mask",
                         NULL, &is_sound, error));
    return is_sound ? PERCEPT_OK : FAIL(error, PERCEPT_BAD_FILE, "its mask is damaged");
}

static percept_status migrate(place_map *map, percept_error *error)
{
    if (!map->is_migrated)
        TRY(database_migrate(map->writer, &map_format, error));
    map->is_migrated = true;
    return PERCEPT_OK;
}

static percept_status open_writer(const char *path, place_map *map, percept_error *error)
{
    TRY(database_open_unmigrated(path, &map_format, &map->writer, error));
    if (sqlite3_db_readonly(map->writer, "main"))
        return PERCEPT_OK;
    /* On a full disk the map must still answer, and let keyframes be deleted. The next addition tries again. */
    percept_status status = migrate(map, error);
    transaction_reclaim(map->writer);
    return status == PERCEPT_DISK_FULL ? PERCEPT_OK : status;
}

percept_status map_write(place_map *map, write_kind kind, database_work *change, void *context, percept_error *error)
{
    if (!map->writer || sqlite3_db_readonly(map->writer, "main"))
        return FAIL(error, PERCEPT_CONFLICT, "the map's file is read-only");
    if (kind == WRITE_ADDS)
        TRY(migrate(map, error));
    return transaction_run(map->folder, map->writer, kind, change, context, error);
}

percept_status map_read_blob(place_map *map, percept_job *job, const char *sql, int64_t id, percept_file *blob)
{
    sqlite3_stmt *row = NULL;
    *blob = (percept_file){0};
    pthread_mutex_lock(&map->reading);
    percept_status status = database_prepare(map->reader, sql, NULL, &row, &job->error);
    if (status == PERCEPT_OK && sqlite3_bind_parameter_count(row) > 0)
        sqlite3_bind_int64(row, 1, id);
    int step = status == PERCEPT_OK ? sqlite3_step(row) : SQLITE_DONE;
    if (step == SQLITE_ROW) {
        const void *bytes = sqlite3_column_blob(row, 0);
        blob->size = bytes ? sqlite3_column_bytes(row, 0) : 0;
        if (!(blob->bytes = arena_copy(&job->arena, bytes, blob->size, &job->error)))
            status = job_failure(job);
    } else if (step != SQLITE_DONE) {
        status = database_failure(map->reader, &job->error);
    }
    sqlite3_finalize(row);
    pthread_mutex_unlock(&map->reading);
    return status;
}

/* Everything is read before the writer opens, so a file that is refused has not been touched. */
static percept_status open_parts(const char *path, map_access access, place_map *map, percept_error *error)
{
    TRY(database_open_reader(path, &map_format, &map->reader, error));
    if (access == MAP_VERIFIED)
        TRY(database_verify(map->reader, error));
    int64_t version;
    TRY(database_integer(map->reader, "PRAGMA user_version", NULL, &version, error));
    map->is_migrated = version > 1;
    TRY(read_identity(map, error));
    digest_bytes(map->vocabulary->header, map->vocabulary->size, map->vocabulary_hash);
    if (access == MAP_VERIFIED)
        TRY(verify_content(map, error));
    TRY(map_load_index(map, error));
    if (access == MAP_WRITABLE)
        TRY(open_writer(path, map, error));
    return database_prepare(map->reader, "SELECT descriptors FROM appearances WHERE id = ?", NULL,
                            &map->descriptor_query, error);
}

percept_status map_open(const char *path, map_access access, place_map **map, percept_error *error)
{
    if (!(*map = calloc(1, sizeof **map)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a map");
    pthread_mutex_init(&(*map)->reading, NULL);
    errno = 0;
    percept_status status = open_parts(path, access, *map, error);
    if (status != PERCEPT_OK) {
        status = error_unless_starved(status, error);
        map_close(*map);
        *map = NULL;
    }
    return status;
}

percept_status map_verify_file(const char *path, percept_error *error)
{
    place_map *map;
    TRY(map_open(path, MAP_VERIFIED, &map, error));
    map_close(map);
    return PERCEPT_OK;
}

void map_close(place_map *map)
{
    if (!map)
        return;
    sqlite3_finalize(map->descriptor_query);
    sqlite3_close(map->reader);
    sqlite3_close(map->writer); /* last, so that it folds the log into the file */
    percept_place_index_destroy(map->index);
    percept_vocabulary_destroy(map->vocabulary);
    pthread_mutex_destroy(&map->reading);
    free(map);
}

const char *map_model_hash(const place_map *map)
{
    return map->vocabulary->header->model_hash;
}

percept_status map_checkpoint(place_map *map, percept_error *error)
{
    return database_checkpoint(map->writer, error);
}

/* On a connection of its own, so that queries and inserts go on meanwhile. */
percept_status map_export(const place_map *map, const char *path, percept_error *error)
{
    sqlite3 *source;
    TRY(database_open_reader(sqlite3_db_filename(map->reader, "main"), &map_format, &source, error));
    percept_status status = database_copy_compact(source, path, error);
    sqlite3_close(source);
    return status;
}
