/* Free space, and the part of it that stored data must leave alone. */
#ifndef STORE_DISK_H
#define STORE_DISK_H

#include "core/common.h"
#include "core/error.h"

/* Kept free for SQLite's logs, and for the machine's other programs. */
#define DISK_HEADROOM (4 * MEBIBYTE)

/* Bytes, on the disk that holds this file or would hold it. */
uint64_t disk_free(const char *path);

/* Fails with PERCEPT_DISK_FULL unless the headroom stays free after so many more bytes. */
percept_status disk_check_room(const char *path, uint64_t bytes, percept_error *error);
percept_status disk_full(percept_error *error);

#endif
