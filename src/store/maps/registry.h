/* The maps of a state folder, by name. Any thread may borrow one; only the writing thread changes the registry. */
#ifndef STORE_MAPS_REGISTRY_H
#define STORE_MAPS_REGISTRY_H

#include "store/maps/map.h"

#include <limits.h>
#include <sys/queue.h>

typedef struct map_registry map_registry;

typedef struct shelved_map {
    char name[NAME_SIZE];
    uint64_t serial;       /* tells a map from an earlier one of the same name */
    place_map *map;        /* NULL if its file could not be opened */
    percept_error problem; /* then, why */

    /* The registry's own. */
    TAILQ_ENTRY(shelved_map) link;
    int borrowers, exporters;
    bool leaving, is_reopening;
    double reopen_at_ms;
} shelved_map;

/* Opens every map in the folder. A damaged one is logged, listed with its problem and left untouched. */
percept_status registry_open(const char *state_path, map_registry **registry, percept_error *error);
void registry_close(map_registry *registry);

/* A borrowed map stays open until it is given back. It may be a damaged one, which is tried again now and then. */
percept_status registry_borrow(map_registry *registry, const char *name, shelved_map **entry, percept_error *error);
/* The first by name after `after`, or NULL. */
shelved_map *registry_borrow_next(map_registry *registry, const char *after);
void registry_give_back(map_registry *registry, shelved_map *entry);

/* A new path on the maps' disk. Whatever a crash leaves there goes at the next start. */
void registry_scratch_path(map_registry *registry, char path[PATH_MAX]);
void registry_discard(const char *path);

/* Gives a descriptor of a copy that has no name, and goes when that is closed. */
percept_status registry_export(map_registry *registry, shelved_map *entry, int *descriptor, size_t *size,
                               percept_error *error);

/* Moves a map file from a scratch path into place, over any map of that name. */
percept_status registry_install(map_registry *registry, const char *name, const char *path, percept_error *error);
percept_status registry_remove(map_registry *registry, const char *name, percept_error *error);

#endif
