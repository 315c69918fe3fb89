/* How a file in service is changed: whole or not at all, never filling the disk, and giving freed space back. */
#ifndef STORE_TRANSACTION_H
#define STORE_TRANSACTION_H

#include "store/database.h"
#include "store/folder.h"

typedef enum {
    WRITE_ADDS,    /* refused if it would take the disk's headroom */
    WRITE_DELETES, /* may draw on the folder's reserve */
} write_kind;

typedef percept_status database_work(sqlite3 *database, void *context, percept_error *error);

/* Commits what `change` does, unless it fails. `folder` is NULL for a file that is in none. */
percept_status transaction_run(state_folder *folder, sqlite3 *database, write_kind kind, database_work *change,
                               void *context, percept_error *error);

/* Gives the file's unused pages back to the disk, as far as that can be done now. */
void transaction_reclaim(sqlite3 *database);

#endif
