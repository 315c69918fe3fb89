#include "store/state.h"

#include "core/file.h"
#include "store/database.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const database_format FORMAT = {
    "state file",
    0x50435354, /* "PCST" */
    (const char *const[]){
        "CREATE TABLE documents (kind TEXT NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (kind, name)) "
        "STRICT",
        "ALTER TABLE documents ADD COLUMN attachment BLOB",
        NULL,
    },
};

struct state_store {
    int folder_lock;
    sqlite3 *writer, *reader;
    pthread_mutex_t reading;
};

static percept_status open_files(const char *folder, state_store *store, percept_error *error)
{
    TRY(error_within("state-dir", file_make_folders(folder, 0700, error), error));
    if ((store->folder_lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return FAIL(error, PERCEPT_STORAGE, "state-dir: cannot open %s: %m", folder);
    if (flock(store->folder_lock, LOCK_EX | LOCK_NB) != 0)
        return FAIL(error, PERCEPT_STORAGE, "state-dir: another perceptd is using %s; give each its own", folder);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/state.db", folder);
    TRY(error_within(path, database_open_writer(path, &FORMAT, &store->writer, error), error));
    TRY(error_within(path, database_open_reader(path, &FORMAT, &store->reader, error), error));
    return error_within(path, database_verify(store->reader, &FORMAT, error), error);
}

percept_status state_open(const char *folder, state_store **store, percept_error *error)
{
    if (!(*store = calloc(1, sizeof **store)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory");
    (*store)->folder_lock = -1;
    pthread_mutex_init(&(*store)->reading, NULL);
    percept_status status = open_files(folder, *store, error);
    if (status != PERCEPT_OK) {
        state_close(*store);
        *store = NULL;
    }
    return status;
}

void state_close(state_store *store)
{
    if (!store)
        return;
    sqlite3_close(store->reader);
    sqlite3_close(store->writer); /* last, so that it folds the log into the file */
    if (store->folder_lock >= 0)
        close(store->folder_lock);
    pthread_mutex_destroy(&store->reading);
    free(store);
}

static percept_status change(state_store *store, const char *sql, const char *const *texts,
                             const state_document *attached, bool *changed, percept_error *error)
{
    sqlite3_stmt *statement;
    TRY(database_prepare(store->writer, sql, texts, &statement, error));
    if (attached && attached->attachment &&
        sqlite3_bind_blob64(statement, 4, attached->attachment, attached->attachment_size, SQLITE_STATIC) !=
            SQLITE_OK) {
        percept_status status = database_failure(store->writer, error);
        sqlite3_finalize(statement);
        return status;
    }
    TRY(database_finish(statement, error));
    *changed = sqlite3_changes(store->writer) > 0;
    return PERCEPT_OK;
}

percept_status state_put(state_store *store, const char *kind, state_document document, bool *created,
                         percept_error *error)
{
    const char *texts[] = {kind, document.name, document.text, NULL};
    bool replaced = false;
    *created = false;
    TRY(change(store, "UPDATE documents SET body = ?3, attachment = ?4 WHERE kind = ?1 AND name = ?2", texts, &document,
               &replaced, error));
    return replaced ? PERCEPT_OK
                    : change(store, "INSERT INTO documents VALUES (?1, ?2, ?3, ?4)", texts, &document, created, error);
}

static percept_status missing(const char *kind, const char *name, percept_error *error)
{
    return FAIL(error, PERCEPT_NOT_FOUND, "no %s is named \"%s\"; store it with PUT /v1/%ss/%s", kind, name, kind,
                name);
}

percept_status state_delete(state_store *store, const char *kind, const char *name, percept_error *error)
{
    bool existed;
    TRY(change(store, "DELETE FROM documents WHERE kind = ?1 AND name = ?2", (const char *[]){kind, name, NULL}, NULL,
               &existed, error));
    return existed ? PERCEPT_OK : missing(kind, name, error);
}

static percept_status read_row(sqlite3_stmt *row, memory_arena *arena, state_document *document, percept_error *error)
{
    *document = (state_document){0};
    TRY(database_column_text(row, 0, arena, &document->name, error));
    TRY(database_column_text(row, 1, arena, &document->text, error));
    if (sqlite3_column_count(row) < 3 || sqlite3_column_type(row, 2) == SQLITE_NULL)
        return PERCEPT_OK;
    const void *bytes = sqlite3_column_blob(row, 2);
    if (!bytes)
        return database_failure(sqlite3_db_handle(row), error);
    document->attachment_size = sqlite3_column_bytes(row, 2);
    document->attachment = arena_copy(arena, bytes, document->attachment_size, error);
    return document->attachment ? PERCEPT_OK : failure(error);
}

static percept_status select_documents(state_store *store, const char *sql, const char *const *texts,
                                       memory_arena *arena, state_document *documents, int *count, percept_error *error)
{
    pthread_mutex_lock(&store->reading);
    sqlite3_stmt *rows = NULL;
    percept_status status = database_prepare(store->reader, sql, texts, &rows, error);
    int found = 0, step = SQLITE_ROW;
    for (; status == PERCEPT_OK && found < *count && (step = sqlite3_step(rows)) == SQLITE_ROW; found++) {
        status = read_row(rows, arena, &documents[found], error);
    }
    if (step != SQLITE_ROW && step != SQLITE_DONE)
        status = database_failure(store->reader, error);
    sqlite3_finalize(rows);
    pthread_mutex_unlock(&store->reading);
    *count = found;
    return status;
}

percept_status state_get(state_store *store, const char *kind, const char *name, memory_arena *arena, const char **text,
                         percept_error *error)
{
    state_document document = {0};
    int count = 1;
    TRY(select_documents(store, "SELECT name, body FROM documents WHERE kind = ?1 AND name = ?2",
                         (const char *[]){kind, name, NULL}, arena, &document, &count, error));
    *text = document.text;
    return count == 1 ? PERCEPT_OK : missing(kind, name, error);
}

percept_status state_get_whole(state_store *store, const char *kind, const char *name, memory_arena *arena,
                               state_document *document, percept_error *error)
{
    int count = 1;
    TRY(select_documents(store, "SELECT name, body, attachment FROM documents WHERE kind = ?1 AND name = ?2",
                         (const char *[]){kind, name, NULL}, arena, document, &count, error));
    return count == 1 ? PERCEPT_OK : missing(kind, name, error);
}

percept_status state_list(state_store *store, const char *kind, const char *after, memory_arena *arena,
                          state_document *documents, int *count, percept_error *error)
{
    return select_documents(store, "SELECT name, body FROM documents WHERE kind = ?1 AND name > ?2 ORDER BY name",
                            (const char *[]){kind, after, NULL}, arena, documents, count, error);
}
