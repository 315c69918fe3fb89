#include "store/maps/registry.h"

#include "core/file.h"
#include "core/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAP_SUFFIX ".db"
#define SCRATCH_PREFIX ".scratch-"

/* Each holds a vocabulary, an index and half a dozen descriptors. */
enum { MAX_MAPS = 256 };

/* A large damaged file takes seconds to refuse, so it is not tried for every request. */
enum { REOPENING_PAUSE_MS = 30000 };

struct map_shelf {
    char folder[PATH_MAX - 2 * NAME_MAX];
    pthread_mutex_t lock;
    pthread_cond_t given_back;
    TAILQ_HEAD(, shelved_map) entries; /* by name */
    int count;
    atomic_uint_fast64_t last_serial;
};

static void path_of(const map_shelf *shelf, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s" MAP_SUFFIX, shelf->folder, name);
}

static shelved_map *first_from(map_shelf *shelf, const char *name)
{
    shelved_map *entry = TAILQ_FIRST(&shelf->entries);
    while (entry && strcmp(entry->name, name) < 0)
        entry = TAILQ_NEXT(entry, link);
    return entry;
}

static shelved_map *named(map_shelf *shelf, const char *name)
{
    shelved_map *entry = first_from(shelf, name);
    return entry && strcmp(entry->name, name) == 0 ? entry : NULL;
}

/* The entry starts out as leaving, which keeps borrowers off until it has been opened. */
static percept_status add_entry(map_shelf *shelf, const char *name, shelved_map **added, percept_error *error)
{
    if (!(*added = calloc(1, sizeof **added)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a map");
    snprintf((*added)->name, sizeof(*added)->name, "%s", name);
    (*added)->leaving = true;
    pthread_mutex_lock(&shelf->lock);
    shelved_map *next = first_from(shelf, name);
    if (next)
        TAILQ_INSERT_BEFORE(next, *added, link);
    else
        TAILQ_INSERT_TAIL(&shelf->entries, *added, link);
    shelf->count++;
    pthread_mutex_unlock(&shelf->lock);
    return PERCEPT_OK;
}

static void open_entry(const map_shelf *shelf, shelved_map *entry)
{
    char path[PATH_MAX];
    path_of(shelf, entry->name, path);
    if (map_open(path, MAP_WRITABLE, &entry->map, &entry->problem) == PERCEPT_OK)
        return;
    error_prefix(&entry->problem, "cannot open %s", path);
    text_repair_utf8(entry->problem.detail);
    entry->problem.status = PERCEPT_BAD_MAP;
    log_line("%s", entry->problem.detail);
}

/* Brings a closed entry into line with the disk: opens its file or, if there is none, drops it. */
static void settle(map_shelf *shelf, shelved_map *entry)
{
    char path[PATH_MAX];
    path_of(shelf, entry->name, path);
    bool exists = access(path, F_OK) == 0;
    if (exists)
        open_entry(shelf, entry);
    pthread_mutex_lock(&shelf->lock);
    entry->serial = ++shelf->last_serial;
    entry->leaving = false;
    entry->reopen_at_ms = 0;
    if (!exists) {
        TAILQ_REMOVE(&shelf->entries, entry, link);
        shelf->count--;
        free(entry);
    }
    pthread_mutex_unlock(&shelf->lock);
}

static percept_status take_in(map_shelf *shelf, char *file, percept_error *error)
{
    char *suffix = strrchr(file, '.'), path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", shelf->folder, file);
    if (strncmp(file, SCRATCH_PREFIX, strlen(SCRATCH_PREFIX)) == 0)
        unlink(path);
    if (!suffix || strcmp(suffix, MAP_SUFFIX) != 0)
        return PERCEPT_OK;
    *suffix = '\0';
    if (!text_is_name(file)) {
        log_line("passing over %s: a map's name must match " NAME_PATTERN, path);
        return PERCEPT_OK;
    }
    shelved_map *entry;
    TRY(add_entry(shelf, file, &entry, error));
    settle(shelf, entry);
    return PERCEPT_OK;
}

static percept_status scan(map_shelf *shelf, const char *state_folder, percept_error *error)
{
    if (snprintf(shelf->folder, sizeof shelf->folder, "%s/maps", state_folder) >= (int)sizeof shelf->folder)
        return FAIL(error, PERCEPT_STORAGE, "state-dir: the path is too long");
    TRY(file_make_folders(shelf->folder, 0700, error));
    TRY(file_sync(state_folder, error));
    struct dirent **files;
    int count = scandir(shelf->folder, &files, NULL, alphasort);
    if (count < 0)
        return file_unreadable(shelf->folder, error);
    percept_status status = PERCEPT_OK;
    for (int i = 0; i < count; i++) {
        if (status == PERCEPT_OK)
            status = take_in(shelf, files[i]->d_name, error);
        free(files[i]);
    }
    free(files);
    return status;
}

percept_status shelf_open(const char *state_folder, map_shelf **opened, percept_error *error)
{
    map_shelf *shelf = *opened = calloc(1, sizeof *shelf);
    if (!shelf)
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory");
    pthread_mutex_init(&shelf->lock, NULL);
    pthread_cond_init(&shelf->given_back, NULL);
    TAILQ_INIT(&shelf->entries);
    percept_status status = scan(shelf, state_folder, error);
    if (status != PERCEPT_OK) {
        shelf_close(shelf);
        *opened = NULL;
    }
    return status;
}

void shelf_close(map_shelf *shelf)
{
    if (!shelf)
        return;
    for (shelved_map *entry = TAILQ_FIRST(&shelf->entries), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        map_close(entry->map);
        free(entry);
    }
    pthread_cond_destroy(&shelf->given_back);
    pthread_mutex_destroy(&shelf->lock);
    free(shelf);
}

static percept_status missing(const char *name, percept_error *error)
{
    return FAIL(error, PERCEPT_NOT_FOUND, "no map is named \"%s\"; create it with PUT /v1/maps/%s", name, name);
}

/* With the lock held. The cause of a failure may have passed, as a full disk does. */
static void lend(map_shelf *shelf, shelved_map *entry)
{
    if (entry->borrowers++ == 0 && !entry->map && monotonic_ms() >= entry->reopen_at_ms) {
        entry->is_reopening = true;
        pthread_mutex_unlock(&shelf->lock);
        open_entry(shelf, entry);
        pthread_mutex_lock(&shelf->lock);
        entry->is_reopening = false;
        entry->reopen_at_ms = monotonic_ms() + REOPENING_PAUSE_MS;
        pthread_cond_broadcast(&shelf->given_back);
    }
    while (entry->is_reopening)
        pthread_cond_wait(&shelf->given_back, &shelf->lock);
}

percept_status shelf_borrow(map_shelf *shelf, const char *name, shelved_map **entry, percept_error *error)
{
    pthread_mutex_lock(&shelf->lock);
    *entry = named(shelf, name);
    percept_status status = !*entry ? missing(name, error)
                            : (*entry)->leaving
                                ? FAIL(error, PERCEPT_BUSY, "the map \"%s\" is being replaced or deleted", name)
                                : PERCEPT_OK;
    if (status == PERCEPT_OK)
        lend(shelf, *entry);
    pthread_mutex_unlock(&shelf->lock);
    return status;
}

shelved_map *shelf_borrow_next(map_shelf *shelf, const char *after)
{
    pthread_mutex_lock(&shelf->lock);
    shelved_map *entry = first_from(shelf, after);
    while (entry && (entry->leaving || strcmp(entry->name, after) == 0))
        entry = TAILQ_NEXT(entry, link);
    if (entry)
        lend(shelf, entry);
    pthread_mutex_unlock(&shelf->lock);
    return entry;
}

void shelf_give_back(map_shelf *shelf, shelved_map *entry)
{
    pthread_mutex_lock(&shelf->lock);
    entry->borrowers--;
    pthread_cond_broadcast(&shelf->given_back);
    pthread_mutex_unlock(&shelf->lock);
}

void shelf_scratch_path(map_shelf *shelf, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/" SCRATCH_PREFIX "%" PRIuFAST64, shelf->folder, ++shelf->last_serial);
}

static void discard_logs(const char *path)
{
    static const char *const suffixes[] = {"-wal", "-shm", "-journal"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char log[PATH_MAX + 16];
        snprintf(log, sizeof log, "%s%s", path, suffixes[i]);
        unlink(log);
    }
}

void shelf_discard(const char *path)
{
    unlink(path);
    discard_logs(path);
}

static bool count_exporter(map_shelf *shelf, shelved_map *entry, int change)
{
    pthread_mutex_lock(&shelf->lock);
    bool allowed = !entry->leaving;
    entry->exporters += allowed ? change : 0;
    pthread_mutex_unlock(&shelf->lock);
    return allowed;
}

percept_status shelf_export(map_shelf *shelf, shelved_map *entry, int *descriptor, size_t *size, percept_error *error)
{
    if (!count_exporter(shelf, entry, 1))
        return FAIL(error, PERCEPT_BUSY, "the map \"%s\" is being replaced or deleted", entry->name);
    char path[PATH_MAX];
    shelf_scratch_path(shelf, path);
    percept_status status = map_export(entry->map, path, error);
    count_exporter(shelf, entry, -1);
    if (status == PERCEPT_OK && (*descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        status = FAIL(error, PERCEPT_STORAGE, "cannot open the copy of the map: %m");
    if (status == PERCEPT_OK)
        *size = (size_t)lseek(*descriptor, 0, SEEK_END);
    shelf_discard(path);
    return status;
}

/* Closes a map before its file changes: closing later would delete the log of whatever had taken its name.
 * Queries are waited for, but an export can take minutes, which the writing thread cannot spare. */
static percept_status close_entry(map_shelf *shelf, shelved_map *entry, percept_error *error)
{
    pthread_mutex_lock(&shelf->lock);
    bool closing = entry->leaving = entry->exporters == 0;
    while (closing && entry->borrowers > 0)
        pthread_cond_wait(&shelf->given_back, &shelf->lock);
    pthread_mutex_unlock(&shelf->lock);
    if (!closing)
        return FAIL(error, PERCEPT_BUSY, "the map \"%s\" is being exported; try again when that has ended",
                    entry->name);
    map_close(entry->map);
    entry->map = NULL;
    return PERCEPT_OK;
}

/* Only the writing thread changes the list, so these two read it without the lock. */
percept_status shelf_install(map_shelf *shelf, const char *name, const char *scratch, percept_error *error)
{
    shelved_map *entry = named(shelf, name);
    if (!entry && shelf->count >= MAX_MAPS)
        return FAIL(error, PERCEPT_CONFLICT, "there are %d maps already, which is the limit; delete one", shelf->count);
    /* The old map's log goes before the new file comes, so it must hold nothing that a failure would then lose. */
    if (entry) {
        TRY(shelf_borrow(shelf, name, &entry, error));
        percept_status folded = entry->map ? map_checkpoint(entry->map, error) : PERCEPT_OK;
        shelf_give_back(shelf, entry);
        if (folded != PERCEPT_OK && close_entry(shelf, entry, &(percept_error){0}) == PERCEPT_OK)
            settle(shelf, entry); /* SQLite's connection may not get over it */
        TRY(folded);
    }
    TRY(entry ? close_entry(shelf, entry, error) : add_entry(shelf, name, &entry, error));
    char path[PATH_MAX];
    path_of(shelf, name, path);
    discard_logs(path);
    percept_status status = file_move(scratch, path, error);
    settle(shelf, entry);
    return status;
}

percept_status shelf_remove(map_shelf *shelf, const char *name, percept_error *error)
{
    shelved_map *entry = named(shelf, name);
    TRY(entry ? close_entry(shelf, entry, error) : missing(name, error));
    char path[PATH_MAX];
    path_of(shelf, name, path);
    percept_status status =
        unlink(path) == 0 || errno == ENOENT ? file_sync(shelf->folder, error) : file_unwritable(path, error);
    if (status == PERCEPT_OK)
        discard_logs(path);
    settle(shelf, entry);
    return status;
}
