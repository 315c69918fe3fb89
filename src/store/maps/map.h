/* One place map: an SQLite file, and its index in memory. docs/reference/stored-data.md gives the file's format.
 * Any thread may read and search. Only one may write, and a write that returns is on disk. */
#ifndef STORE_MAPS_MAP_H
#define STORE_MAPS_MAP_H

#include "core/digest.h"
#include "core/job.h"
#include "core/text.h"
#include "store/database_file.h"
#include "store/transaction.h"

#include <percept/place.h>
#include <pthread.h>
#include <sqlite3.h>

typedef struct {
    char model[NAME_SIZE]; /* its name when the map was made; the hash is what counts */
    percept_vocabulary *vocabulary;
    char vocabulary_hash[DIGEST_SIZE];
    percept_place_index *index;
    state_folder *folder; /* NULL for a map that is not in service */
    sqlite3 *writer, *reader;
    sqlite3_stmt *descriptor_query;
    pthread_mutex_t reading;
    atomic_bool is_migrated; /* a file of version 1 that cannot be written is read without the later tables */
} place_map;

/* Texts are NULL where absent. */
typedef struct {
    int64_t id;
    const char *created_at, *captured_at, *label, *metadata;
    bool has_pose, has_depth;
    percept_pose pose;
    const char *idempotency_key, *request_digest;
} keyframe;

typedef struct {
    keyframe facts; /* an id of 0 asks for the next, and a NULL created_at for now */
    percept_view view;
    percept_keyframe content;
    percept_error *outcome;
} new_keyframe;

extern const database_format map_format;

/* map.c. Writes an empty map to a path that must not exist. */
percept_status map_create(const char *path, const char *model, const percept_vocabulary *vocabulary,
                          percept_error *error);

typedef enum {
    MAP_WRITABLE, /* or read-only, if the file is protected */
    MAP_READ_ONLY,
    MAP_VERIFIED, /* read-only, after reading the whole file: for one that comes from elsewhere */
} map_access;

percept_status map_open(const char *path, map_access access, place_map **map, percept_error *error);
percept_status map_verify_file(const char *path, percept_error *error);
void map_close(place_map *map);
const char *map_model_hash(const place_map *map);

/* One transaction. */
percept_status map_write(place_map *map, write_kind kind, database_work *change, void *context, percept_error *error);
/* The first column of a query's first row, which is empty if there is none. `id` is any parameter's value. */
percept_status map_read_blob(place_map *map, percept_job *job, const char *sql, int64_t id, percept_file *blob);

/* Folds the log into the file, so that the file alone can be moved once the map is closed. */
percept_status map_checkpoint(place_map *map, percept_error *error);

/* Writes a compact copy, as of now, to a path that does not exist or is empty. */
percept_status map_export(const place_map *map, const char *path, percept_error *error);

/* keyframes.c. Stores the batch in one transaction, and sets each one's id and outcome. A repeated
 * idempotency key gives the id that it got before. */
void map_insert(place_map *map, new_keyframe *const *batch, int count);
percept_status map_delete_keyframe(place_map *map, int64_t id, percept_error *error);
/* All of them, or none if an id is unknown. */
percept_status map_correct_poses(place_map *map, const percept_keyframe_pose *poses, size_t count,
                                 percept_error *error);

/* Up to `*count` keyframes with ids from `first` on; `*count` becomes the number found. They belong to the job. */
percept_status map_list(place_map *map, percept_job *job, int64_t first, keyframe *keyframes, int *count);
percept_status map_keyframe(place_map *map, percept_job *job, int64_t id, keyframe *found);
percept_status map_thumbnail(place_map *map, percept_job *job, int64_t id, percept_file *jpeg);
percept_descriptor_source map_descriptors;
percept_keyframe_source map_content;

/* Makes `to` give out only ids that `from` has not used. */
percept_status map_continue_ids(place_map *to, place_map *from, percept_error *error);

/* postings.c */
percept_status map_load_index(place_map *map, percept_error *error);
percept_status map_write_segment(place_map *map, int64_t segment, percept_error *error);

/* mask.c. An empty file is no mask. */
percept_status map_encode_mask(percept_job *job, const percept_mask *mask, percept_file *png);
percept_status map_set_mask(place_map *map, percept_file png, percept_error *error);
percept_status map_mask_file(place_map *map, percept_job *job, percept_file *png);
percept_status map_mask(place_map *map, percept_job *job, percept_mask *mask);

#endif
