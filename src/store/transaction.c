#include "store/transaction.h"

#include "store/disk.h"

#include <sys/stat.h>

/* With less free than this, each write is folded into its file at once, so that no log holds space. */
static const uint64_t LOW_SPACE = 64 * MEBIBYTE;
/* The largest file that is rewritten to let it shrink. Writing it three times must fit in the watchdog's minute. */
static const uint64_t MAX_REWRITTEN = 256 * MEBIBYTE;
/* Long enough for queries, but not for an export, after which a later write catches up. */
enum { READER_WAIT_MS = 200 };

static const char *path_of(sqlite3 *database)
{
    return sqlite3_db_filename(database, "main");
}

static percept_status fold_log(sqlite3 *database, percept_error *error)
{
    sqlite3_busy_timeout(database, READER_WAIT_MS);
    percept_status status = database_checkpoint(database, error);
    sqlite3_busy_timeout(database, DATABASE_BUSY_TIMEOUT_MS);
    return status;
}

/* Files from 0.1.0 lack the pointer map that shrinking needs. Until they have one, they use their free pages again. */
static percept_status add_pointer_map(sqlite3 *database, uint64_t used_bytes, percept_error *error)
{
    if (used_bytes > MAX_REWRITTEN || disk_free(path_of(database)) < used_bytes + used_bytes / 8 + MEBIBYTE)
        return PERCEPT_OK;
    percept_status status = database_execute(database, "PRAGMA auto_vacuum = INCREMENTAL; VACUUM", error);
    TRY(fold_log(database, error));
    return status;
}

static percept_status reclaim(sqlite3 *database, bool may_rewrite, percept_error *error)
{
    database_size size;
    TRY(database_measure(database, &size, error));
    if (!size.can_shrink)
        return may_rewrite ? add_pointer_map(database, size.bytes - size.unused_bytes, error) : PERCEPT_OK;
    /* Each moved page goes through the log, so a few at a time. */
    for (uint64_t before = UINT64_MAX; size.unused_bytes > 0 && size.unused_bytes < before;) {
        before = size.unused_bytes;
        TRY(database_execute(database, "PRAGMA incremental_vacuum(256)", error));
        TRY(fold_log(database, error));
        TRY(database_measure(database, &size, error));
    }
    return PERCEPT_OK;
}

void transaction_reclaim(sqlite3 *database)
{
    if (!sqlite3_db_readonly(database, "main"))
        reclaim(database, true, &(percept_error){0});
}

/* The file grows only when the log is folded into it, and there must be room for that too. */
static percept_status check_room(sqlite3 *database, const database_size *before, percept_error *error)
{
    database_size after;
    struct stat file;
    TRY(database_measure(database, &after, error));
    uint64_t held = stat(path_of(database), &file) == 0 ? (uint64_t)file.st_size : 0;
    if (after.bytes <= held && before->unused_bytes > 0)
        return PERCEPT_OK;
    return disk_check_room(path_of(database), after.bytes - MIN(held, after.bytes), error);
}

static percept_status commit(sqlite3 *database, write_kind kind, database_work *change, void *context,
                             percept_error *error)
{
    database_size before;
    int64_t changes = sqlite3_total_changes64(database);
    TRY(database_execute(database, "BEGIN IMMEDIATE", error));
    TRY(database_measure(database, &before, error));
    TRY(change(database, context, error));
    if (kind == WRITE_ADDS && sqlite3_total_changes64(database) != changes)
        TRY(check_room(database, &before, error));
    return database_execute(database, "COMMIT", error);
}

percept_status transaction_run(state_folder *folder, sqlite3 *database, write_kind kind, database_work *change,
                               void *context, percept_error *error)
{
    if (folder)
        folder_begin_change(folder, kind == WRITE_DELETES);
    bool is_low = disk_free(path_of(database)) < LOW_SPACE;
    if (is_low)
        fold_log(database, &(percept_error){0});
    percept_status status = commit(database, kind, change, context, error);
    /* A full disk has rolled back already. */
    if (!sqlite3_get_autocommit(database))
        sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    if (status == PERCEPT_OK)
        reclaim(database, kind == WRITE_DELETES, &(percept_error){0});
    if (is_low || status == PERCEPT_DISK_FULL)
        fold_log(database, &(percept_error){0});
    if (folder)
        folder_end_change(folder);
    return status;
}
