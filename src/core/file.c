#include "core/file.h"

#include "core/error.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

percept_status file_unreadable(const char *path, percept_error *error)
{
    if (errno == ENOENT)
        return FAIL(error, PERCEPT_NOT_FOUND, "%s does not exist", path);
    return FAIL(error, PERCEPT_BAD_FILE, "cannot read %s: %m", path);
}

percept_status file_read_range(const char *path, uint64_t offset, size_t size, void *content, percept_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return file_unreadable(path, error);
    bool whole =
        offset <= INT64_MAX && fseeko(file, (off_t)offset, SEEK_SET) == 0 && fread(content, 1, size, file) == size;
    fclose(file);
    return whole ? PERCEPT_OK : FAIL(error, PERCEPT_BAD_FILE, "%s is cut short or unreadable", path);
}

percept_status file_read(memory_arena *arena, const char *path, size_t limit, char **content, size_t *size,
                         percept_error *error)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return file_unreadable(path, error);
    size_t length = (size_t)facts.st_size;
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, PERCEPT_BAD_FILE, "%s is not a regular file", path);
    if (length > limit)
        return FAIL(error, PERCEPT_TOO_LARGE, "%s has %zu bytes, over the limit of %zu", path, length, limit);
    if (!(*content = arena_alloc(arena, length + 1, 1, error)))
        return failure(error);
    (*content)[length] = '\0';
    if (size)
        *size = length;
    return file_read_range(path, 0, length, *content, error);
}

percept_status file_unwritable(const char *path, percept_error *error)
{
    return FAIL(error, errno == ENOSPC || errno == EDQUOT ? PERCEPT_DISK_FULL : PERCEPT_STORAGE, "cannot write %s: %m",
                path);
}

percept_status file_write(const char *path, const void *content, size_t size, percept_error *error)
{
    FILE *file = fopen(path, "wbe");
    bool written = file && fwrite(content, 1, size, file) == size;
    return (file && fclose(file) != 0) || !written ? file_unwritable(path, error) : PERCEPT_OK;
}

percept_status file_sync(const char *path, percept_error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    percept_status status = descriptor >= 0 && fsync(descriptor) == 0 ? PERCEPT_OK : file_unwritable(path, error);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

percept_status file_move(const char *from, const char *to, percept_error *error)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", to);
    TRY(file_sync(from, error));
    return rename(from, to) == 0 ? file_sync(dirname(folder), error) : file_unwritable(to, error);
}

percept_status file_make_folders(const char *folder, unsigned mode, percept_error *error)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/", folder) >= (int)sizeof path - NAME_MAX)
        return FAIL(error, PERCEPT_STORAGE, "the path is too long");
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, mode) != 0 && errno != EEXIST)
            return FAIL(error, PERCEPT_STORAGE, "cannot create %s: %m", path);
        *slash = '/';
    }
    return PERCEPT_OK;
}

void file_shipped_path(const char *name, const char *installed_folder, char *path, size_t size)
{
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        snprintf(path, size, "%s/%s", dirname(program), name);
    if (!*program || access(path, R_OK) != 0)
        snprintf(path, size, "%s/%s", installed_folder, name);
}
