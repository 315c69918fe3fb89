#include "store/database.h"

#include <stdio.h>
#include <string.h>

enum { BUSY_TIMEOUT_MS = 5000 };

percept_status database_failure(sqlite3 *database, percept_error *error)
{
    int code = sqlite3_errcode(database);
    if (code == SQLITE_FULL)
        return FAIL(error, PERCEPT_DISK_FULL, "the disk is full and nothing was stored; free some space and try again");
    return FAIL(error, code == SQLITE_NOMEM ? PERCEPT_NO_MEMORY : PERCEPT_STORAGE, "%s", sqlite3_errmsg(database));
}

percept_status database_execute(sqlite3 *database, const char *sql, percept_error *error)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ? PERCEPT_OK : database_failure(database, error);
}

percept_status database_prepare(sqlite3 *database, const char *sql, const char *const *texts, sqlite3_stmt **statement,
                                percept_error *error)
{
    if (sqlite3_prepare_v2(database, sql, -1, statement, NULL) != SQLITE_OK)
        return database_failure(database, error);
    for (int i = 0; texts && texts[i]; i++)
        sqlite3_bind_text(*statement, i + 1, texts[i], -1, SQLITE_STATIC);
    return PERCEPT_OK;
}

percept_status database_finish(sqlite3_stmt *statement, percept_error *error)
{
    percept_status status =
        sqlite3_step(statement) == SQLITE_DONE ? PERCEPT_OK : database_failure(sqlite3_db_handle(statement), error);
    sqlite3_finalize(statement);
    return status;
}

percept_status database_integer(sqlite3 *database, const char *sql, const char *const *texts, int64_t *value,
                                percept_error *error)
{
    sqlite3_stmt *query;
    *value = 0;
    TRY(database_prepare(database, sql, texts, &query, error));
    errno = 0;
    percept_status status = sqlite3_step(query) == SQLITE_ROW ? PERCEPT_OK : database_failure(database, error);
    *value = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    return error_unless_starved(status, error);
}

bool database_column_copy(sqlite3_stmt *row, int column, void *bytes, size_t size)
{
    const void *stored = sqlite3_column_blob(row, column);
    if (!stored || (size_t)sqlite3_column_bytes(row, column) != size)
        return false;
    memcpy(bytes, stored, size);
    return true;
}

percept_status database_column_text(sqlite3_stmt *row, int column, memory_arena *arena, const char **text,
                                    percept_error *error)
{
    *text = NULL;
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return PERCEPT_OK;
    const unsigned char *stored = sqlite3_column_text(row, column);
    if (!stored)
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory while reading stored data");
    *text = arena_copy(arena, stored, sqlite3_column_bytes(row, column), error);
    return *text ? PERCEPT_OK : failure(error);
}

percept_status database_checkpoint(sqlite3 *database, percept_error *error)
{
    return database_execute(database, "PRAGMA wal_checkpoint(TRUNCATE)", error);
}

static percept_status open_connection(const char *path, int flags, sqlite3 **database, percept_error *error)
{
    if (sqlite3_open_v2(path, database, flags, NULL) != SQLITE_OK)
        return database_failure(*database, error);
    sqlite3_busy_timeout(*database, BUSY_TIMEOUT_MS);
    /* A file may come from a client. */
    sqlite3_db_config(*database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    return database_execute(*database, "PRAGMA cell_size_check = ON", error);
}

/* An empty file has version 0. */
static percept_status read_version(sqlite3 *database, const database_format *format, int64_t *version,
                                   percept_error *error)
{
    int64_t identity, tables, newest = 0;
    TRY(database_integer(database, "PRAGMA application_id", NULL, &identity, error));
    TRY(database_integer(database, "PRAGMA user_version", NULL, version, error));
    TRY(database_integer(database, "SELECT count(*) FROM sqlite_schema", NULL, &tables, error));
    while (format->migrations[newest])
        newest++;
    if (*version < 0 || (identity != format->application_id && (identity != 0 || tables > 0 || *version > 0)))
        return FAIL(error, PERCEPT_STORAGE, "it is not a %s, but some other program's database", format->what);
    if (*version > newest)
        return FAIL(error, PERCEPT_STORAGE, "its format %lld needs a newer perceptd", (long long)*version);
    return PERCEPT_OK;
}

static percept_status migrate(sqlite3 *database, const database_format *format, int64_t version, percept_error *error)
{
    for (; format->migrations[version]; version++) {
        char stamp[96];
        snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                 format->application_id, (int)version + 1);
        TRY(database_execute(database, "BEGIN IMMEDIATE", error));
        TRY(database_execute(database, format->migrations[version], error));
        TRY(database_execute(database, stamp, error));
    }
    return PERCEPT_OK;
}

static percept_status open_writer(const char *path, const database_format *format, sqlite3 **database,
                                  percept_error *error)
{
    int64_t version;
    TRY(open_connection(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, database, error));
    TRY(read_version(*database, format, &version, error));
    /* Only FULL keeps an acknowledged write through a power cut. */
    if (!sqlite3_db_readonly(*database, "main"))
        TRY(database_execute(*database,
                             "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; "
                             "PRAGMA journal_size_limit = 16777216",
                             error));
    return migrate(*database, format, version, error);
}

static percept_status open_reader(const char *path, const database_format *format, sqlite3 **database,
                                  percept_error *error)
{
    int64_t version;
    TRY(open_connection(path, SQLITE_OPEN_READONLY, database, error));
    TRY(read_version(*database, format, &version, error));
    return version > 0 ? PERCEPT_OK : FAIL(error, PERCEPT_STORAGE, "it is empty, not a %s", format->what);
}

static percept_status close_if_failed(percept_status status, sqlite3 **database)
{
    if (status != PERCEPT_OK) {
        sqlite3_close(*database);
        *database = NULL;
    }
    return status;
}

percept_status database_open_writer(const char *path, const database_format *format, sqlite3 **database,
                                    percept_error *error)
{
    return close_if_failed(open_writer(path, format, database, error), database);
}

percept_status database_open_reader(const char *path, const database_format *format, sqlite3 **database,
                                    percept_error *error)
{
    return close_if_failed(open_reader(path, format, database, error), database);
}

#define SCHEMA_TEXT                                                                                                    \
    "(SELECT group_concat(sql) FROM (SELECT sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_stat_' ORDER BY name))"

static percept_status compare_schema(sqlite3 *database, const database_format *format, sqlite3 **pristine,
                                     percept_error *error)
{
    int64_t version, same = 0;
    sqlite3_stmt *expected;
    TRY(read_version(database, format, &version, error));
    TRY(open_connection(":memory:", SQLITE_OPEN_READWRITE, pristine, error));
    for (int64_t step = 0; step < version; step++)
        TRY(database_execute(*pristine, format->migrations[step], error));
    TRY(database_prepare(*pristine, "SELECT " SCHEMA_TEXT, NULL, &expected, error));
    percept_status status =
        sqlite3_step(expected) != SQLITE_ROW || !sqlite3_column_text(expected, 0)
            ? database_failure(*pristine, error)
            : database_integer(database, "SELECT ? IS " SCHEMA_TEXT,
                               (const char *[]){(const char *)sqlite3_column_text(expected, 0), NULL}, &same, error);
    sqlite3_finalize(expected);
    return status != PERCEPT_OK || same
               ? status
               : FAIL(error, PERCEPT_STORAGE, "its tables are not those of a %s", format->what);
}

percept_status database_verify(sqlite3 *database, const database_format *format, percept_error *error)
{
    sqlite3 *pristine = NULL;
    percept_status status = compare_schema(database, format, &pristine, error);
    sqlite3_close(pristine);
    TRY(status);
    int64_t sound;
    TRY(database_integer(database, "SELECT quick_check = 'ok' FROM pragma_quick_check(1)", NULL, &sound, error));
    return sound ? PERCEPT_OK : FAIL(error, PERCEPT_STORAGE, "it is damaged; restore it from a backup");
}

percept_status database_check_json(const char *text, percept_error *error)
{
    sqlite3 *scratch;
    int64_t valid = 0;
    percept_status status = open_connection(":memory:", SQLITE_OPEN_READWRITE, &scratch, error);
    if (status == PERCEPT_OK)
        status = database_integer(scratch, "SELECT json_valid(?)", (const char *[]){text, NULL}, &valid, error);
    sqlite3_close(scratch);
    return status != PERCEPT_OK || valid ? status
                                         : FAIL(error, PERCEPT_BAD_OPTION, "expected JSON, such as {\"aisle\": 7}");
}
