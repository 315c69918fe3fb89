/* The index on disk. Each run of 1,024 ids is written once, sorted by word, when the next run begins; a row
 * for each posting would cost a megabyte of log for every insert. The keyframes of a run with no segment
 * are replayed from their own rows, so deleting segments loses nothing. */
#include "store/database.h"
#include "store/maps/map.h"
#include "tasks/place/index.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    packed_posting *items;
    size_t count;
} posting_array;

static bool append_words(posting_array *postings, sqlite3_stmt *row)
{
    const char *words = sqlite3_column_blob(row, 1);
    size_t count = sqlite3_column_bytes(row, 1) / sizeof(percept_word);
    packed_posting *items = reallocarray(postings->items, postings->count + count + 1, sizeof *items);
    if (!items)
        return false;
    postings->items = items;
    for (size_t i = 0; i < count; i++) {
        percept_word word;
        memcpy(&word, words + i * sizeof word, sizeof word);
        items[postings->count++] = index_pack(word, sqlite3_column_int64(row, 0));
    }
    return true;
}

/* The caller frees the items, whatever the outcome. */
static percept_status gather(sqlite3 *database, int64_t segment, posting_array *postings, percept_error *error)
{
    sqlite3_stmt *rows;
    TRY(database_prepare(database, "SELECT id, words FROM appearances WHERE id BETWEEN ? AND ?", NULL, &rows, error));
    sqlite3_bind_int64(rows, 1, segment * INDEX_SEGMENT_IDS);
    sqlite3_bind_int64(rows, 2, segment * INDEX_SEGMENT_IDS + (INDEX_SEGMENT_IDS - 1));
    int step;
    while ((step = sqlite3_step(rows)) == SQLITE_ROW && append_words(postings, rows))
        continue;
    percept_status status = step == SQLITE_DONE  ? PERCEPT_OK
                            : step == SQLITE_ROW ? FAIL(error, PERCEPT_NO_MEMORY, "out of memory for the index")
                                                 : database_failure(database, error);
    sqlite3_finalize(rows);
    return status;
}

static int by_word(const void *left, const void *right)
{
    const packed_posting *a = left, *b = right;
    return a->word != b->word ? (a->word > b->word) - (a->word < b->word) : a->offset - b->offset;
}

static percept_status store_segment(sqlite3 *database, int64_t segment, posting_array *postings, percept_error *error)
{
    if (postings->count == 0)
        return PERCEPT_OK;
    qsort(postings->items, postings->count, sizeof *postings->items, by_word);
    sqlite3_stmt *insert;
    TRY(database_prepare(database, "INSERT OR REPLACE INTO segments VALUES (?, ?)", NULL, &insert, error));
    sqlite3_bind_int64(insert, 1, segment);
    sqlite3_bind_blob64(insert, 2, postings->items, postings->count * sizeof *postings->items, SQLITE_STATIC);
    return database_finish(insert, error);
}

percept_status map_write_segment(place_map *map, int64_t segment, percept_error *error)
{
    posting_array postings = {0};
    percept_status status = gather(map->writer, segment, &postings, error);
    if (status == PERCEPT_OK)
        status = store_segment(map->writer, segment, &postings, error);
    free(postings.items);
    return status;
}

static percept_status load_keyframe(void *context, sqlite3_stmt *row, percept_error *error)
{
    place_map *map = context;
    percept_pose pose;
    bool has_pose = database_column_copy(row, 2, &pose, sizeof pose);
    bool has_label = sqlite3_column_type(row, 1) != SQLITE_NULL;
    const char *label = (const char *)sqlite3_column_text(row, 1);
    if (has_label && !label)
        return database_failure(map->reader, error);
    int64_t id = sqlite3_column_int64(row, 0);
    TRY(percept_place_index_add(map->index, id, NULL, label, (percept_words){0}, error));
    if (has_pose)
        percept_place_index_set_poses(map->index, &(percept_keyframe_pose){id, pose}, 1);
    return PERCEPT_OK;
}

static percept_status load_segment(void *context, sqlite3_stmt *row, percept_error *error)
{
    place_map *map = context;
    int64_t segment = sqlite3_column_int64(row, 0);
    const void *stored = sqlite3_column_blob(row, 1);
    if (stored)
        return index_add_segment(map->index, segment, stored, sqlite3_column_bytes(row, 1) / sizeof(packed_posting),
                                 error);
    posting_array postings = {0};
    percept_status status = gather(map->reader, segment, &postings, error);
    if (status == PERCEPT_OK)
        status = index_add_segment(map->index, segment, postings.items, postings.count, error);
    free(postings.items);
    return status;
}

percept_status map_load_index(place_map *map, percept_error *error)
{
    _Static_assert(INDEX_SEGMENT_IDS == 1024, "the query below, and every stored map, count on it");
    if (!(map->index = percept_place_index_create(map->vocabulary)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for the index");
    TRY(database_each_row(map->reader, "SELECT id, label, pose FROM keyframes ORDER BY id", load_keyframe, map, error));
    return database_each_row(map->reader,
                             "SELECT number, postings FROM (SELECT DISTINCT id / 1024 AS number FROM keyframes) "
                             "LEFT JOIN segments USING (number)",
                             load_segment, map, error);
}
