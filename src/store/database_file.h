/* An SQLite file of ours: durable writes, a checked identity and a format version.
 * A file may come from anywhere, so it opens only if its schema is exactly what the format's scripts make. The SQL in
 * its triggers, views, indexes, defaults, checks or virtual tables therefore never runs. */
#ifndef STORE_DATABASE_FILE_H
#define STORE_DATABASE_FILE_H

#include "store/database.h"

typedef struct {
    const char *what; /* for messages, such as "state file" */
    int application_id;
    /* Script n takes the format from version n to n + 1, the first from an empty file. Ends with NULL.
     * A script that has been released never changes. */
    const char *const *migrations;
} database_format;

/* Opens the file's only writing connection, creating or migrating it. A file that is not of this format,
 * or is newer, is refused untouched. A write-protected one opens read-only. */
percept_status database_open_writer(const char *path, const database_format *format, sqlite3 **database,
                                    percept_error *error);
percept_status database_open_reader(const char *path, const database_format *format, sqlite3 **database,
                                    percept_error *error);

/* For a disk that has no room to create or migrate the file: a migrated copy in memory, and a writer that leaves the
 * file's version as it is. */
percept_status database_open_in_memory(const char *path, const database_format *format, sqlite3 **database,
                                       percept_error *error);
percept_status database_open_unmigrated(const char *path, const database_format *format, sqlite3 **database,
                                        percept_error *error);

/* Brings a file that was opened unmigrated up to date. After a failure it is as it was. */
percept_status database_migrate(sqlite3 *database, const database_format *format, percept_error *error);

/* Reads every page. */
percept_status database_verify(sqlite3 *database, percept_error *error);
/* Passes on the outcome of checking a client's file, as that file's fault unless it is the machine's. */
percept_status database_blame_file(percept_status status, percept_error *error);

/* No id that the file has given out is higher: 0 if there is no file, and by the clock if it cannot be read. */
int64_t database_file_last_id(const char *path, const database_format *format);

/* Both write to a path that does not exist, if its disk has room. The first copies page by page, and so gives what a
 * transaction in progress sees. The second leaves out unused pages. */
percept_status database_copy(sqlite3 *source, const char *path, percept_error *error);
percept_status database_copy_compact(sqlite3 *source, const char *path, percept_error *error);

/* Brings a closed file that is not in service up to date, makes it give out only ids above `last_id`, and leaves it
 * whole on disk, with no log. */
percept_status database_ready_for_service(const char *path, const database_format *format, int64_t last_id,
                                          percept_error *error);

/* Removes what SQLite keeps beside a closed file. It would apply a stale log to whatever file took the name. */
percept_status database_remove_logs(const char *path, percept_error *error);
/* Removes a scratch file and its logs, if they are there. */
void database_discard(const char *path);

#endif
