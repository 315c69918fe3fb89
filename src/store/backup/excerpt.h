/* A copy of state.db that holds only some of its documents, with the rows that belong to them. */
#ifndef STORE_BACKUP_EXCERPT_H
#define STORE_BACKUP_EXCERPT_H

#include "store/state.h"

/* `wanted` is JSON. Its `stored` lists the `kind`, `name` and former `document` of each, and with `all_views` every
 * object that has views is added. An object whose mesh has been replaced since is a conflict. The path must not exist.
 */
percept_status excerpt_write(state_store *state, const char *wanted, const char *path, percept_error *error);

#endif
