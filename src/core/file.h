#ifndef CORE_FILE_H
#define CORE_FILE_H

#include "core/arena.h"

#include <stdint.h>

/* Reads a whole file into the arena, with a NUL after it. `size` may be NULL.
 * A file that does not exist gives PERCEPT_NOT_FOUND. */
percept_status file_read(memory_arena *arena, const char *path, size_t limit, char **content, size_t *size,
                         percept_error *error);

/* Reads exactly `size` bytes from `offset`. */
percept_status file_read_range(const char *path, uint64_t offset, size_t size, void *content, percept_error *error);

percept_status file_write(const char *path, const void *content, size_t size, percept_error *error);

/* Waits until a file, or a folder's list of names, is on disk. */
percept_status file_sync(const char *path, percept_error *error);

/* Renames so that, after a crash, `to` is either what it was or the whole new file. */
percept_status file_move(const char *from, const char *to, percept_error *error);

/* Creates a folder and its missing parents. */
percept_status file_make_folders(const char *folder, unsigned mode, percept_error *error);

/* Where a part of the product is: beside the program, as in a build tree, or else in its installed folder. */
void file_shipped_path(const char *name, const char *installed_folder, char *path, size_t size);

/* These record errno. */
percept_status file_unreadable(const char *path, percept_error *error);
percept_status file_unwritable(const char *path, percept_error *error);

#endif
