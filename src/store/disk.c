#include "store/disk.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/statvfs.h>

uint64_t disk_free(const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    struct statvfs disk;
    /* Where the system will not say, the write itself finds out. */
    if (statvfs(dirname(folder), &disk) != 0 || disk.f_blocks == 0)
        return UINT64_MAX;
    return (uint64_t)disk.f_bavail * disk.f_frsize;
}

percept_status disk_check_room(const char *path, uint64_t bytes, percept_error *error)
{
    return disk_free(path) >= bytes + DISK_HEADROOM ? PERCEPT_OK : disk_full(error);
}

percept_status disk_full(percept_error *error)
{
    return FAIL(error, PERCEPT_DISK_FULL, "the disk is full and nothing was stored; free some space and try again");
}
