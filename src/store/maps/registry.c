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

#define SCRATCH_PREFIX ".scratch-"

/* Each holds a vocabulary, an index and half a dozen descriptors. */
enum { MAX_MAPS = 256 };

/* A large damaged file takes seconds to refuse, so it is not tried for every request. */
enum { REOPENING_PAUSE_MS = 30000 };

struct map_registry {
    char folder[PATH_MAX - 2 * NAME_MAX];
    pthread_mutex_t lock;
    pthread_cond_t given_back;
    TAILQ_HEAD(, shelved_map) entries; /* by name */
    int count;
    atomic_uint_fast64_t last_serial;
};

static void path_of(const map_registry *registry, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s" MAP_SUFFIX, registry->folder, name);
}

static shelved_map *first_from(map_registry *registry, const char *name)
{
    shelved_map *entry = TAILQ_FIRST(&registry->entries);
    while (entry && strcmp(entry->name, name) < 0)
        entry = TAILQ_NEXT(entry, link);
    return entry;
}

static shelved_map *named(map_registry *registry, const char *name)
{
    shelved_map *entry = first_from(registry, name);
    return entry && strcmp(entry->name, name) == 0 ? entry : NULL;
}

/* The entry starts out as leaving, which keeps borrowers off until it has been opened. */
static percept_status add_entry(map_registry *registry, const char *name, shelved_map **added, percept_error *error)
{
    if (!(*added = calloc(1, sizeof **added)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a map");
    snprintf((*added)->name, sizeof(*added)->name, "%s", name);
    (*added)->leaving = true;
    pthread_mutex_lock(&registry->lock);
    shelved_map *next = first_from(registry, name);
    if (next)
        TAILQ_INSERT_BEFORE(next, *added, link);
    else
        TAILQ_INSERT_TAIL(&registry->entries, *added, link);
    registry->count++;
    pthread_mutex_unlock(&registry->lock);
    return PERCEPT_OK;
}

static void open_entry(const map_registry *registry, shelved_map *entry)
{
    char path[PATH_MAX];
    path_of(registry, entry->name, path);
    if (map_open(path, MAP_WRITABLE, &entry->map, &entry->problem) == PERCEPT_OK)
        return;
    error_prefix(&entry->problem, "cannot open %s", path);
    text_repair_utf8(entry->problem.detail);
    entry->problem.status = PERCEPT_BAD_MAP;
    log_line("%s", entry->problem.detail);
}

/* Brings a closed entry into line with the disk: opens its file or, if there is none, drops it. */
static void settle(map_registry *registry, shelved_map *entry)
{
    char path[PATH_MAX];
    path_of(registry, entry->name, path);
    bool exists = access(path, F_OK) == 0;
    if (exists)
        open_entry(registry, entry);
    pthread_mutex_lock(&registry->lock);
    entry->serial = ++registry->last_serial;
    entry->leaving = false;
    entry->reopen_at_ms = 0;
    if (!exists) {
        TAILQ_REMOVE(&registry->entries, entry, link);
        registry->count--;
        free(entry);
    }
    pthread_mutex_unlock(&registry->lock);
}

static percept_status take_in(map_registry *registry, char *file, percept_error *error)
{
    char *suffix = strrchr(file, '.'), path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", registry->folder, file);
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
    TRY(add_entry(registry, file, &entry, error));
    settle(registry, entry);
    return PERCEPT_OK;
}

static percept_status scan(map_registry *registry, const char *state_path, percept_error *error)
{
    if (snprintf(registry->folder, sizeof registry->folder, "%s/maps", state_path) >= (int)sizeof registry->folder)
        return FAIL(error, PERCEPT_STORAGE, "state-dir: the path is too long");
    TRY(file_make_folders(registry->folder, 0700, error));
    TRY(file_sync(state_path, error));
    struct dirent **files;
    int count = scandir(registry->folder, &files, NULL, alphasort);
    if (count < 0)
        return file_unreadable(registry->folder, error);
    percept_status status = PERCEPT_OK;
    for (int i = 0; i < count; i++) {
        if (status == PERCEPT_OK)
            status = take_in(registry, files[i]->d_name, error);
        free(files[i]);
    }
    free(files);
    return status;
}

percept_status registry_open(const char *state_path, map_registry **opened, percept_error *error)
{
    map_registry *registry = *opened = calloc(1, sizeof *registry);
    if (!registry)
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory");
    pthread_mutex_init(&registry->lock, NULL);
    pthread_cond_init(&registry->given_back, NULL);
    TAILQ_INIT(&registry->entries);
    percept_status status = scan(registry, state_path, error);
    if (status != PERCEPT_OK) {
        registry_close(registry);
        *opened = NULL;
    }
    return status;
}

void registry_close(map_registry *registry)
{
    if (!registry)
        return;
    for (shelved_map *entry = TAILQ_FIRST(&registry->entries), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        map_close(entry->map);
        free(entry);
    }
    pthread_cond_destroy(&registry->given_back);
    pthread_mutex_destroy(&registry->lock);
    free(registry);
}

static percept_status missing(const char *name, percept_error *error)
{
    return FAIL(error, PERCEPT_NOT_FOUND, "no map is named \"%s\"; create it with PUT /v1/maps/%s", name, name);
}

/* With the lock held. The cause of a failure may have passed, as a full disk does. */
static void lend(map_registry *registry, shelved_map *entry)
{
    if (entry->borrowers++ == 0 && !entry->map && monotonic_ms() >= entry->reopen_at_ms) {
        entry->is_reopening = true;
        pthread_mutex_unlock(&registry->lock);
        open_entry(registry, entry);
        pthread_mutex_lock(&registry->lock);
        entry->is_reopening = false;
        entry->reopen_at_ms = monotonic_ms() + REOPENING_PAUSE_MS;
        pthread_cond_broadcast(&registry->given_back);
    }
    while (entry->is_reopening)
        pthread_cond_wait(&registry->given_back, &registry->lock);
}

percept_status registry_borrow(map_registry *registry, const char *name, shelved_map **entry, percept_error *error)
{
    pthread_mutex_lock(&registry->lock);
    *entry = named(registry, name);
    percept_status status = !*entry ? missing(name, error)
                            : (*entry)->leaving
                                ? FAIL(error, PERCEPT_BUSY, "the map \"%s\" is being replaced or deleted", name)
                                : PERCEPT_OK;
    if (status == PERCEPT_OK)
        lend(registry, *entry);
    pthread_mutex_unlock(&registry->lock);
    return status;
}

shelved_map *registry_borrow_next(map_registry *registry, const char *after)
{
    pthread_mutex_lock(&registry->lock);
    shelved_map *entry = first_from(registry, after);
    while (entry && (entry->leaving || strcmp(entry->name, after) == 0))
        entry = TAILQ_NEXT(entry, link);
    if (entry)
        lend(registry, entry);
    pthread_mutex_unlock(&registry->lock);
    return entry;
}

void registry_give_back(map_registry *registry, shelved_map *entry)
{
    pthread_mutex_lock(&registry->lock);
    entry->borrowers--;
    pthread_cond_broadcast(&registry->given_back);
    pthread_mutex_unlock(&registry->lock);
}

void registry_scratch_path(map_registry *registry, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/" SCRATCH_PREFIX "%" PRIuFAST64, registry->folder, ++registry->last_serial);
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

void registry_discard(const char *path)
{
    unlink(path);
    discard_logs(path);
}

static bool count_exporter(map_registry *registry, shelved_map *entry, int change)
{
    pthread_mutex_lock(&registry->lock);
    bool allowed = !entry->leaving;
    entry->exporters += allowed ? change : 0;
    pthread_mutex_unlock(&registry->lock);
    return allowed;
}

percept_status registry_export(map_registry *registry, shelved_map *entry, int *descriptor, size_t *size,
                               percept_error *error)
{
    if (!count_exporter(registry, entry, 1))
        return FAIL(error, PERCEPT_BUSY, "the map \"%s\" is being replaced or deleted", entry->name);
    char path[PATH_MAX];
    registry_scratch_path(registry, path);
    percept_status status = map_export(entry->map, path, error);
    count_exporter(registry, entry, -1);
    if (status == PERCEPT_OK && (*descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        status = FAIL(error, PERCEPT_STORAGE, "cannot open the copy of the map: %m");
    if (status == PERCEPT_OK)
        *size = (size_t)lseek(*descriptor, 0, SEEK_END);
    registry_discard(path);
    return status;
}

/* Closes a map before its file changes: closing later would delete the log of whatever had taken its name.
 * Queries are waited for, but an export can take minutes, which the writing thread cannot spare. */
static percept_status close_entry(map_registry *registry, shelved_map *entry, percept_error *error)
{
    pthread_mutex_lock(&registry->lock);
    bool closing = entry->leaving = entry->exporters == 0;
    while (closing && entry->borrowers > 0)
        pthread_cond_wait(&registry->given_back, &registry->lock);
    pthread_mutex_unlock(&registry->lock);
    if (!closing)
        return FAIL(error, PERCEPT_BUSY, "the map \"%s\" is being exported; try again when that has ended",
                    entry->name);
    map_close(entry->map);
    entry->map = NULL;
    return PERCEPT_OK;
}

/* Only the writing thread changes the list, so these two read it without the lock. */
percept_status registry_install(map_registry *registry, const char *name, const char *scratch, percept_error *error)
{
    shelved_map *entry = named(registry, name);
    if (!entry && registry->count >= MAX_MAPS)
        return FAIL(error, PERCEPT_CONFLICT, "there are %d maps already, which is the limit; delete one",
                    registry->count);
    /* The old map's log goes before the new file comes, so it must hold nothing that a failure would then lose. */
    if (entry) {
        TRY(registry_borrow(registry, name, &entry, error));
        percept_status folded = entry->map ? map_checkpoint(entry->map, error) : PERCEPT_OK;
        registry_give_back(registry, entry);
        if (folded != PERCEPT_OK && close_entry(registry, entry, &(percept_error){0}) == PERCEPT_OK)
            settle(registry, entry); /* SQLite's connection may not get over it */
        TRY(folded);
    }
    TRY(entry ? close_entry(registry, entry, error) : add_entry(registry, name, &entry, error));
    char path[PATH_MAX];
    path_of(registry, name, path);
    discard_logs(path);
    percept_status status = file_move(scratch, path, error);
    settle(registry, entry);
    return status;
}

percept_status registry_remove(map_registry *registry, const char *name, percept_error *error)
{
    shelved_map *entry = named(registry, name);
    TRY(entry ? close_entry(registry, entry, error) : missing(name, error));
    char path[PATH_MAX];
    path_of(registry, name, path);
    percept_status status =
        unlink(path) == 0 || errno == ENOENT ? file_sync(registry->folder, error) : file_unwritable(path, error);
    if (status == PERCEPT_OK)
        discard_logs(path);
    settle(registry, entry);
    return status;
}
