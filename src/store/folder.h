/* The state folder: its layout, its lock against a second process, and its reserve of disk space. */
#ifndef STORE_FOLDER_H
#define STORE_FOLDER_H

#include "core/error.h"
#include "core/text.h"

#include <limits.h>
#include <stdbool.h>

#define STATE_FILE "state.db"
#define MAPS_FOLDER "maps"
#define MAP_SUFFIX ".db"
#define USED_IDS_FOLDER "used-ids"

/* Each holds a vocabulary, an index and half a dozen descriptors. */
enum { MAX_MAPS = 256 };

typedef struct state_folder state_folder;

/* Creates the folder if need be, and locks it. Finishes or clears away whatever a crash interrupted. */
percept_status folder_open(const char *path, state_folder **folder, percept_error *error);
void folder_close(state_folder *folder);

void folder_path(const state_folder *folder, const char *name, char path[PATH_MAX]);
percept_status folder_join(const char *parent, const char *name, char path[PATH_MAX], percept_error *error);
void folder_map_path(const state_folder *folder, const char *map, char path[PATH_MAX]);
/* Whether a file's name is that of a map, and of which. */
bool folder_is_map_file(const char *file, char map[NAME_SIZE]);

/* What root makes in the folder goes to its owner, the service's user. The first makes a subfolder, if need be. */
percept_status folder_make(const state_folder *folder, const char *path, percept_error *error);
percept_status folder_hand_over(const state_folder *folder, const char *path, percept_error *error);

/* A new path among the maps. Whatever a crash leaves there goes at the next start. */
void folder_scratch_path(state_folder *folder, char path[PATH_MAX]);
/* Two more that go with it: for a file beside state.db, which may be on another disk, and for a folder of maps. */
void folder_scratch_companions(const state_folder *folder, const char *scratch, char state_file[PATH_MAX],
                               char maps_folder[PATH_MAX]);
/* Removes whatever is at those three, and SQLite's logs. */
void folder_discard_scratch(const state_folder *folder, const char *scratch);

/* Calls `visit` with the path and name of each file in a folder, in order, until it fails. */
typedef percept_status folder_visitor(void *context, const char *path, const char *name, percept_error *error);
percept_status folder_each(const char *path, folder_visitor *visit, void *context, percept_error *error);

/* Every change of what is stored stands between these, which exclude each other, as does the start of a backup. */
void folder_begin_change(state_folder *folder, bool deletes);
void folder_end_change(state_folder *folder);

/* The reserve is a file, so that no other program can take it. It is let go only while the disk is full. */
void folder_release_reserve(state_folder *folder);
void folder_refill_reserve(state_folder *folder);

/* Puts a scratch file in place of state.db, and the files of a scratch folder in place of all the maps. None of them
 * may be open. A crash leaves either the old or, once the folder is opened again, the new. */
percept_status folder_replace_all(state_folder *folder, const char *state_file, const char *maps_folder,
                                  percept_error *error);
/* Goes on with a replacement that failed midway, if there is one. Until this succeeds, nothing may be opened. */
percept_status folder_finish_replacing(state_folder *folder, percept_error *error);
/* Fails while there is one. */
percept_status folder_check_whole(const state_folder *folder, percept_error *error);

#endif
