#include "store/database.h"
#include "store/maps/map.h"
#include "tasks/place/index.h"

#include <string.h>

/* Gives the id that the key got before, negated if that was for another request, or 0. */
static percept_status find_retry(place_map *map, const keyframe *facts, int64_t *id, percept_error *error)
{
    *id = 0;
    if (!facts->idempotency_key)
        return PERCEPT_OK;
    return database_integer(
        map->writer,
        "SELECT coalesce(max(iif(request_digest IS ?2, id, -id)), 0) FROM keyframes WHERE idempotency_key = ?1",
        (const char *[]){facts->idempotency_key, facts->request_digest, NULL}, id, error);
}

static percept_status insert_rows(place_map *map, new_keyframe *added, percept_error *error)
{
    keyframe *facts = &added->facts;
    sqlite3_stmt *insert;
    TRY(database_prepare(map->writer,
                         "INSERT INTO keyframes VALUES (nullif(?7, 0), coalesce(?1, strftime('%Y-%m-%dT%H:%M:%fZ')), "
                         "?2, ?3, ?4, ?8, ?5, ?6)",
                         NULL, &insert, error));
    const char *texts[] = {facts->created_at, facts->captured_at,     facts->label,
                           facts->metadata,   facts->idempotency_key, facts->request_digest};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        sqlite3_bind_text(insert, (int)i + 1, texts[i], -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 7, facts->id);
    sqlite3_bind_blob(insert, 8, facts->has_pose ? &facts->pose : NULL, sizeof facts->pose, SQLITE_STATIC);
    TRY(database_finish(insert, error));
    facts->id = sqlite3_last_insert_rowid(map->writer);

    TRY(database_prepare(map->writer, "INSERT INTO appearances VALUES (?, ?, ?, ?)", NULL, &insert, error));
    sqlite3_bind_int64(insert, 1, facts->id);
    sqlite3_bind_blob64(insert, 2, added->view.words.words, added->view.words.count * sizeof(percept_word),
                        SQLITE_STATIC);
    sqlite3_bind_blob64(insert, 3, added->view.descriptors, percept_vocabulary_descriptor_bytes(map->vocabulary),
                        SQLITE_STATIC);
    sqlite3_bind_blob64(insert, 4, added->content.thumbnail.bytes, added->content.thumbnail.size, SQLITE_STATIC);
    TRY(database_finish(insert, error));
    if (added->content.landmarks.size == 0)
        return PERCEPT_OK;

    TRY(database_prepare(map->writer, "INSERT INTO landmarks VALUES (?, ?)", NULL, &insert, error));
    sqlite3_bind_int64(insert, 1, facts->id);
    sqlite3_bind_blob64(insert, 2, added->content.landmarks.bytes, added->content.landmarks.size, SQLITE_STATIC);
    return database_finish(insert, error);
}

typedef struct {
    place_map *map;
    new_keyframe *const *batch;
    int count;
    int64_t last_id; /* before them */
} insertion;

static percept_status insert_batch(sqlite3 *database, void *context, percept_error *error)
{
    insertion *work = context;
    place_map *map = work->map;
    new_keyframe *const *batch = work->batch;
    TRY(database_last_id(database, &work->last_id, error));
    int64_t newest = work->last_id;
    for (int i = 0; i < work->count; i++) {
        int64_t earlier;
        TRY(find_retry(map, &batch[i]->facts, &earlier, error));
        batch[i]->outcome->status = PERCEPT_OK;
        if (earlier < 0)
            error_set(batch[i]->outcome, PERCEPT_CONFLICT,
                      "Idempotency-Key: keyframe %lld was stored with this key and other "
                      "content; use a new key for each keyframe",
                      (long long)-earlier);
        if (earlier != 0) {
            batch[i]->facts.id = earlier;
            continue;
        }
        /* Once it is stored, nothing may keep it out of the index. */
        TRY(index_reserve(map->index, batch[i]->view.words, i + 1, error));
        TRY(insert_rows(map, batch[i], error));
        if (batch[i]->facts.id / INDEX_SEGMENT_IDS > newest / INDEX_SEGMENT_IDS)
            TRY(map_write_segment(map, newest / INDEX_SEGMENT_IDS, error));
        newest = batch[i]->facts.id;
    }
    return PERCEPT_OK;
}

void map_insert(place_map *map, new_keyframe *const *batch, int count)
{
    percept_error error;
    insertion work = {map, batch, .count = count};
    if (map_write(map, WRITE_ADDS, insert_batch, &work, &error) != PERCEPT_OK) {
        for (int i = 0; i < count; i++)
            *batch[i]->outcome = error;
        return;
    }
    int64_t indexed = work.last_id;
    for (int i = 0; i < count; i++) {
        const keyframe *facts = &batch[i]->facts;
        if (facts->id <= indexed)
            continue; /* a retry */
        indexed = facts->id;
        percept_place_index_add(map->index, facts->id, facts->has_pose ? &facts->pose.position : NULL, facts->label,
                                batch[i]->view.words, batch[i]->outcome);
        if (facts->has_pose)
            percept_place_index_set_poses(map->index, &(percept_keyframe_pose){facts->id, facts->pose}, 1);
    }
}

static percept_status missing(int64_t id, percept_error *error)
{
    return FAIL(error, PERCEPT_NOT_FOUND, "the map has no keyframe \"%lld\"", (long long)id);
}

static percept_status delete_row(sqlite3 *database, void *context, percept_error *error)
{
    const int64_t *id = context;
    sqlite3_stmt *removal;
    TRY(database_prepare(database, "DELETE FROM keyframes WHERE id = ?", NULL, &removal, error));
    sqlite3_bind_int64(removal, 1, *id);
    TRY(database_finish(removal, error));
    return sqlite3_changes(database) > 0 ? PERCEPT_OK : missing(*id, error);
}

percept_status map_delete_keyframe(place_map *map, int64_t id, percept_error *error)
{
    TRY(map_write(map, WRITE_DELETES, delete_row, &id, error));
    percept_place_index_remove(map->index, id);
    return PERCEPT_OK;
}

typedef struct {
    const percept_keyframe_pose *poses;
    size_t count;
} pose_list;

static percept_status update_poses(sqlite3 *database, void *context, percept_error *error)
{
    const pose_list *list = context;
    sqlite3_stmt *update;
    TRY(database_prepare(database, "UPDATE keyframes SET pose = ? WHERE id = ?", NULL, &update, error));
    percept_status status = PERCEPT_OK;
    for (const percept_keyframe_pose *given = list->poses; given < list->poses + list->count && status == PERCEPT_OK;
         given++) {
        sqlite3_bind_blob(update, 1, &given->pose, sizeof given->pose, SQLITE_STATIC);
        sqlite3_bind_int64(update, 2, given->id);
        status = sqlite3_step(update) != SQLITE_DONE ? database_failure(database, error)
                 : sqlite3_changes(database) == 0    ? missing(given->id, error)
                                                     : PERCEPT_OK;
        sqlite3_reset(update);
    }
    sqlite3_finalize(update);
    return status;
}

percept_status map_correct_poses(place_map *map, const percept_keyframe_pose *poses, size_t count, percept_error *error)
{
    TRY(map_write(map, WRITE_ADDS, update_poses, &(pose_list){poses, count}, error));
    percept_place_index_set_poses(map->index, poses, count);
    return PERCEPT_OK;
}

percept_status map_continue_ids(place_map *to, place_map *from, percept_error *error)
{
    int64_t id;
    TRY(database_last_id(from->reader, &id, error));
    return database_skip_ids(to->writer, id, error);
}

static percept_status read_keyframe(percept_job *job, sqlite3_stmt *row, keyframe *found)
{
    *found = (keyframe){.id = sqlite3_column_int64(row, 0), .has_depth = sqlite3_column_int(row, 8)};
    found->has_pose = database_column_copy(row, 1, &found->pose, sizeof found->pose);
    const char **texts[] = {&found->created_at, &found->captured_at,     &found->label,
                            &found->metadata,   &found->idempotency_key, &found->request_digest};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(database_column_text(row, 2 + (int)i, &job->arena, texts[i], &job->error));
    return PERCEPT_OK;
}

#define LISTING(has_depth)                                                                                             \
    "SELECT id, pose, created_at, captured_at, label, metadata, idempotency_key, request_digest, " has_depth           \
    " FROM keyframes WHERE id >= ? ORDER BY id"

percept_status map_list(place_map *map, percept_job *job, int64_t first, keyframe *keyframes, int *count)
{
    sqlite3_stmt *rows = NULL;
    int found = 0;
    pthread_mutex_lock(&map->reading);
    percept_status status =
        database_prepare(map->reader, map->is_migrated ? LISTING("id IN (SELECT id FROM landmarks)") : LISTING("0"),
                         NULL, &rows, &job->error);
    sqlite3_bind_int64(rows, 1, first);
    for (int step; status == PERCEPT_OK && found < *count && (step = sqlite3_step(rows)) != SQLITE_DONE; found++)
        status = step == SQLITE_ROW ? read_keyframe(job, rows, &keyframes[found])
                                    : database_failure(map->reader, &job->error);
    sqlite3_finalize(rows);
    pthread_mutex_unlock(&map->reading);
    *count = found;
    return status;
}

percept_status map_keyframe(place_map *map, percept_job *job, int64_t id, keyframe *found)
{
    int count = 1;
    TRY(map_list(map, job, id, found, &count));
    return count == 1 && found->id == id ? PERCEPT_OK : missing(id, &job->error);
}

static percept_status step_to(sqlite3_stmt *query, int64_t id, percept_error *error)
{
    sqlite3_bind_int64(query, 1, id);
    int step = sqlite3_step(query);
    return step == SQLITE_ROW    ? PERCEPT_OK
           : step == SQLITE_DONE ? missing(id, error)
                                 : database_failure(sqlite3_db_handle(query), error);
}

percept_status map_thumbnail(place_map *map, percept_job *job, int64_t id, percept_file *jpeg)
{
    TRY(map_read_blob(map, job, "SELECT thumbnail FROM appearances WHERE id = ?", id, jpeg));
    return jpeg->bytes ? PERCEPT_OK : missing(id, &job->error);
}

percept_status map_content(void *context, percept_job *job, int64_t id, percept_keyframe *content)
{
    place_map *map = context;
    *content = (percept_keyframe){0};
    if (map->is_migrated)
        TRY(map_read_blob(map, job, "SELECT content FROM landmarks WHERE id = ?", id, &content->landmarks));
    return map_thumbnail(map, job, id, &content->thumbnail);
}

percept_status map_descriptors(void *context, int64_t id, uint8_t *descriptors, percept_error *error)
{
    place_map *map = context;
    pthread_mutex_lock(&map->reading);
    percept_status status = step_to(map->descriptor_query, id, error);
    if (status == PERCEPT_OK && !database_column_copy(map->descriptor_query, 0, descriptors,
                                                      percept_vocabulary_descriptor_bytes(map->vocabulary)))
        status = FAIL(error, PERCEPT_STORAGE, "the map's keyframe %lld is damaged; delete it", (long long)id);
    sqlite3_reset(map->descriptor_query);
    pthread_mutex_unlock(&map->reading);
    return status;
}
