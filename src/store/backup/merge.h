/* Brings one daemon's cameras, grippers, objects and the like to another, as a copy of its state.db. */
#ifndef STORE_BACKUP_MERGE_H
#define STORE_BACKUP_MERGE_H

#include "store/state.h"

typedef struct {
    int64_t copied;
    int64_t only_here; /* documents that the file lacks */
} merge_counts;

/* Writes a copy of state.db, as of now, to a path that does not exist. */
percept_status merge_export(state_store *state, const char *path, percept_error *error);

/* Checks such a copy, and brings it to this version's format. */
percept_status merge_prepare(const char *path, percept_error *error);

/* In one transaction, stores each of its documents, with all rows that belong to it, in place of any of that name. */
percept_status merge_import(state_store *state, const char *path, bool delete_others, merge_counts *counts,
                            percept_error *error);

#endif
