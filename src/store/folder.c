#include "store/folder.h"

#include "core/file.h"
#include "store/database_file.h"
#include "store/disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCRATCH_PREFIX ".scratch-"
#define RESERVE_FILE "reserve"
/* A replacement is committed once the second of these exists. */
#define INCOMING_STATE ".restored-state"
#define INCOMING_MAPS MAPS_FOLDER "/.restored"

enum { RESERVE_BYTES = 4 << 20, RESERVE_STEP_BYTES = 64 << 10 };

struct state_folder {
    char path[PATH_MAX - 3 * NAME_MAX];
    int lock, reserve; /* descriptors; a read-only folder has no reserve */
    pthread_mutex_t changing;
    atomic_uint last_scratch;
};

void folder_path(const state_folder *folder, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", folder->path, name);
}

percept_status folder_join(const char *parent, const char *name, char path[PATH_MAX], percept_error *error)
{
    int length = snprintf(path, PATH_MAX, "%s/%s", parent, name);
    return length < PATH_MAX ? PERCEPT_OK : FAIL(error, PERCEPT_STORAGE, "the path is too long");
}

void folder_map_path(const state_folder *folder, const char *map, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/" MAPS_FOLDER "/%s" MAP_SUFFIX, folder->path, map);
}

static bool is_map_with_ending(const char *file, const char *ending, char map[NAME_SIZE])
{
    const char *suffix = strrchr(file, '.');
    if (!suffix || suffix - file >= NAME_SIZE || strcmp(suffix, ending) != 0)
        return false;
    snprintf(map, NAME_SIZE, "%.*s", (int)(suffix - file), file);
    return text_is_name(map);
}

bool folder_is_map_file(const char *file, char map[NAME_SIZE])
{
    return is_map_with_ending(file, MAP_SUFFIX, map);
}

percept_status folder_hand_over(const state_folder *folder, const char *path, percept_error *error)
{
    struct stat owner;
    if (geteuid() != 0 || fstat(folder->lock, &owner) != 0 || owner.st_uid == 0)
        return PERCEPT_OK;
    return lchown(path, owner.st_uid, owner.st_gid) == 0 ? PERCEPT_OK : file_unwritable(path, error);
}

percept_status folder_make(const state_folder *folder, const char *path, percept_error *error)
{
    if (mkdir(path, 0700) != 0)
        return errno == EEXIST ? PERCEPT_OK : file_unwritable(path, error);
    TRY(folder_hand_over(folder, path, error));
    return file_sync(folder->path, error);
}

void folder_scratch_path(state_folder *folder, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/" MAPS_FOLDER "/" SCRATCH_PREFIX "%u", folder->path, ++folder->last_scratch);
}

void folder_scratch_companions(const state_folder *folder, const char *scratch, char state_file[PATH_MAX],
                               char maps_folder[PATH_MAX])
{
    const char *name = basename(scratch);
    folder_path(folder, name, state_file);
    snprintf(maps_folder, PATH_MAX, "%s/" MAPS_FOLDER "/%s-maps", folder->path, name);
}

percept_status folder_each(const char *path, folder_visitor *visit, void *context, percept_error *error)
{
    struct dirent **files;
    int count = scandir(path, &files, NULL, alphasort);
    if (count < 0)
        return FAIL(error, errno == ENOENT ? PERCEPT_NOT_FOUND : PERCEPT_STORAGE, "cannot read %s: %m", path);
    percept_status status = PERCEPT_OK;
    for (int i = 0; i < count; i++) {
        const char *name = files[i]->d_name;
        char file[PATH_MAX];
        if (status == PERCEPT_OK && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
            (status = folder_join(path, name, file, error)) == PERCEPT_OK)
            status = visit(context, file, name, error);
        free(files[i]);
    }
    free(files);
    return status;
}

static percept_status remove_file(void *unused, const char *path, const char *name, percept_error *error)
{
    return unlink(path) == 0 ? PERCEPT_OK : file_unwritable(path, error);
}

static void remove_folder(const char *path)
{
    folder_each(path, remove_file, NULL, &(percept_error){0});
    rmdir(path);
}

void folder_discard_scratch(const state_folder *folder, const char *scratch)
{
    char state_file[PATH_MAX], maps_folder[PATH_MAX];
    folder_scratch_companions(folder, scratch, state_file, maps_folder);
    database_discard(scratch);
    database_discard(state_file);
    remove_folder(maps_folder);
}

static percept_status remove_scratch(void *unused, const char *path, const char *name, percept_error *error)
{
    if (strncmp(name, SCRATCH_PREFIX, strlen(SCRATCH_PREFIX)) == 0 && unlink(path) != 0 && errno == EISDIR)
        remove_folder(path);
    return PERCEPT_OK;
}

/* Logs go too, also those whose map is gone. What the daemon would pass over stays. */
static percept_status remove_map_file(void *unused, const char *path, const char *name, percept_error *error)
{
    static const char *const endings[] = {MAP_SUFFIX, MAP_SUFFIX "-wal", MAP_SUFFIX "-shm", MAP_SUFFIX "-journal"};
    char map[NAME_SIZE];
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (is_map_with_ending(name, endings[i], map))
            return remove_file(NULL, path, name, error);
    }
    return PERCEPT_OK;
}

static percept_status move_up(void *parent, const char *path, const char *name, percept_error *error)
{
    char to[PATH_MAX];
    TRY(folder_join(parent, name, to, error));
    return rename(path, to) == 0 ? PERCEPT_OK : file_unwritable(to, error);
}

/* Each step can be done again. The old maps go while the incoming state file is there, and the new ones come after. */
percept_status folder_finish_replacing(state_folder *folder, percept_error *error)
{
    char state[PATH_MAX], maps[PATH_MAX], incoming_state[PATH_MAX], incoming_maps[PATH_MAX];
    folder_path(folder, STATE_FILE, state);
    folder_path(folder, MAPS_FOLDER, maps);
    folder_path(folder, INCOMING_STATE, incoming_state);
    folder_path(folder, INCOMING_MAPS, incoming_maps);
    if (access(incoming_maps, F_OK) != 0) {
        unlink(incoming_state);
        return PERCEPT_OK;
    }
    if (access(incoming_state, F_OK) == 0) {
        TRY(file_sync(maps, error));
        TRY(folder_each(maps, remove_map_file, NULL, error));
        TRY(file_sync(maps, error));
        TRY(database_remove_logs(state, error));
        TRY(file_sync(folder->path, error));
        TRY(file_move(incoming_state, state, error));
    }
    TRY(file_sync(folder->path, error));
    TRY(folder_each(incoming_maps, move_up, maps, error));
    TRY(file_sync(maps, error));
    return rmdir(incoming_maps) == 0 ? file_sync(maps, error) : file_unwritable(incoming_maps, error);
}

percept_status folder_replace_all(state_folder *folder, const char *state_file, const char *maps_folder,
                                  percept_error *error)
{
    char incoming[PATH_MAX];
    folder_path(folder, INCOMING_STATE, incoming);
    TRY(file_move(state_file, incoming, error));
    folder_path(folder, INCOMING_MAPS, incoming);
    TRY(file_sync(maps_folder, error));
    if (rename(maps_folder, incoming) != 0)
        return file_unwritable(incoming, error);
    return folder_finish_replacing(folder, error);
}

percept_status folder_check_whole(const state_folder *folder, percept_error *error)
{
    char incoming[PATH_MAX];
    folder_path(folder, INCOMING_MAPS, incoming);
    return access(incoming, F_OK) != 0
               ? PERCEPT_OK
               : FAIL(error, PERCEPT_BUSY, "a restore is under way; if it has failed, restart the daemon to finish it");
}

void folder_release_reserve(state_folder *folder)
{
    char path[PATH_MAX];
    folder_path(folder, RESERVE_FILE, path);
    if (folder->reserve >= 0 && disk_free(path) < DISK_HEADROOM && ftruncate(folder->reserve, 0) == 0)
        fsync(folder->reserve); /* a journalling file system frees the blocks only then */
}

/* In steps, so as to keep as much as there is. */
void folder_refill_reserve(state_folder *folder)
{
    off_t size = folder->reserve >= 0 ? lseek(folder->reserve, 0, SEEK_END) : RESERVE_BYTES;
    while (size < RESERVE_BYTES && posix_fallocate(folder->reserve, size, RESERVE_STEP_BYTES) == 0)
        size += RESERVE_STEP_BYTES;
}

void folder_begin_change(state_folder *folder, bool deletes)
{
    pthread_mutex_lock(&folder->changing);
    if (deletes)
        folder_release_reserve(folder);
    else
        folder_refill_reserve(folder);
}

void folder_end_change(state_folder *folder)
{
    folder_refill_reserve(folder);
    pthread_mutex_unlock(&folder->changing);
}

static percept_status take_over(state_folder *folder, const char *path, percept_error *error)
{
    char maps[PATH_MAX], reserve[PATH_MAX], used_ids[PATH_MAX];
    if (snprintf(folder->path, sizeof folder->path, "%s", path) >= (int)sizeof folder->path)
        return FAIL(error, PERCEPT_STORAGE, "the path is too long");
    TRY(file_make_folders(path, 0700, error));
    if ((folder->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return FAIL(error, PERCEPT_STORAGE, "cannot open %s: %m", path);
    if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0)
        return FAIL(error, PERCEPT_CONFLICT, "another perceptd is using %s; give each its own", path);
    folder_path(folder, MAPS_FOLDER, maps);
    TRY(folder_make(folder, maps, error));
    TRY(folder_each(path, remove_scratch, NULL, error));
    TRY(folder_each(maps, remove_scratch, NULL, error));
    folder_path(folder, RESERVE_FILE, reserve);
    folder->reserve = open(reserve, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (folder->reserve >= 0)
        TRY(folder_hand_over(folder, reserve, error));
    /* Made now, while there may be room for it. */
    folder_path(folder, USED_IDS_FOLDER, used_ids);
    folder_make(folder, used_ids, &(percept_error){0});
    return folder_finish_replacing(folder, error);
}

percept_status folder_open(const char *path, state_folder **folder, percept_error *error)
{
    if (!(*folder = calloc(1, sizeof **folder)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory");
    (*folder)->lock = (*folder)->reserve = -1;
    pthread_mutex_init(&(*folder)->changing, NULL);
    percept_status status = error_within("state-dir", take_over(*folder, path, error), error);
    if (status != PERCEPT_OK) {
        folder_close(*folder);
        *folder = NULL;
    }
    return status;
}

void folder_close(state_folder *folder)
{
    if (!folder)
        return;
    if (folder->reserve >= 0)
        close(folder->reserve);
    if (folder->lock >= 0)
        close(folder->lock);
    pthread_mutex_destroy(&folder->changing);
    free(folder);
}
