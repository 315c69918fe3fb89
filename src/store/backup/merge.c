/* This knows no table but `documents`. The rows of the others belong to a document by a cascading foreign key. */
#include "store/backup/merge.h"

typedef struct {
    sqlite3 *source, *target;
    bool delete_others;
    merge_counts *counts;
    sqlite3_stmt *statement; /* that each row of the source is bound to */
    int id_column;           /* of the table being copied, or -1 */
} merging;

percept_status merge_export(state_store *state, const char *path, percept_error *error)
{
    char own_path[PATH_MAX];
    sqlite3 *source;
    TRY(folder_check_whole(state_folder_of(state), error));
    folder_path(state_folder_of(state), STATE_FILE, own_path);
    TRY(database_open_reader(own_path, &state_format, &source, error));
    percept_status status = database_copy_compact(source, path, error);
    sqlite3_close(source);
    return status;
}

percept_status merge_prepare(const char *path, percept_error *error)
{
    TRY(error_within("the file is not a sound state file", database_blame_file(state_verify_file(path, error), error),
                     error));
    return database_ready_for_service(path, &state_format, 0, error);
}

static percept_status apply_row(void *context, sqlite3_stmt *row, percept_error *error)
{
    const merging *work = context;
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        if (sqlite3_bind_value(work->statement, i + 1, sqlite3_column_value(row, i)) != SQLITE_OK)
            return database_failure(work->target, error);
    }
    int step = sqlite3_step(work->statement);
    if (sqlite3_extended_errcode(work->target) == SQLITE_CONSTRAINT_PRIMARYKEY && work->id_column >= 0) {
        /* Here the id names a row of a document that stays, so this one gets the next. */
        sqlite3_reset(work->statement);
        sqlite3_bind_null(work->statement, work->id_column + 1);
        step = sqlite3_step(work->statement);
    }
    percept_status status = step == SQLITE_DONE ? PERCEPT_OK : database_failure(work->target, error);
    sqlite3_reset(work->statement);
    return status;
}

/* Runs `change` on the target once for each row that `query` finds in the source. */
static percept_status apply_rows(merging *work, const char *query, const char *change, percept_error *error)
{
    TRY(database_prepare(work->target, change, NULL, &work->statement, error));
    percept_status status = database_each_row(work->source, query, apply_row, work, error);
    sqlite3_finalize(work->statement);
    return status;
}

/* For each table: a query of its rows, a statement that inserts one, and the column of its AUTOINCREMENT id. */
static const char TABLE_STATEMENTS[] =
    "SELECT format('SELECT * FROM \"%w\"', t.name), format('INSERT INTO \"%w\" VALUES (%s)', t.name, "
    "group_concat('?')), max(iif(pk AND sql LIKE '%AUTOINCREMENT%', cid, -1)) "
    "FROM sqlite_schema AS t, pragma_table_info(t.name) WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' "
    "GROUP BY t.name";

static percept_status copy_table(void *context, sqlite3_stmt *table, percept_error *error)
{
    merging *work = context;
    const char *query = (const char *)sqlite3_column_text(table, 0);
    const char *insert = (const char *)sqlite3_column_text(table, 1);
    work->id_column = sqlite3_column_int(table, 2);
    return query && insert ? apply_rows(work, query, insert, error) : database_failure(work->source, error);
}

static percept_status merge(sqlite3 *target, void *context, percept_error *error)
{
    merging *work = context;
    work->target = target;
    TRY(database_execute(target, "PRAGMA defer_foreign_keys = ON", error));
    TRY(database_integer(work->source, "SELECT count(*) FROM documents", NULL, &work->counts->copied, error));
    TRY(apply_rows(work, "SELECT kind, name FROM documents", "DELETE FROM documents WHERE kind = ? AND name = ?",
                   error));
    TRY(database_integer(target, "SELECT count(*) FROM documents", NULL, &work->counts->only_here, error));
    if (work->delete_others)
        TRY(database_execute(target, "DELETE FROM documents", error));
    return database_each_row(work->source, TABLE_STATEMENTS, copy_table, work, error);
}

percept_status merge_import(state_store *state, const char *path, bool delete_others, merge_counts *counts,
                            percept_error *error)
{
    merging work = {.delete_others = delete_others, .counts = counts, .id_column = -1};
    TRY(database_open_reader(path, &state_format, &work.source, error));
    percept_status status = state_write(state, WRITE_ADDS, merge, &work, error);
    sqlite3_close(work.source);
    return status;
}
