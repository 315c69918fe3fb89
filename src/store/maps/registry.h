/* The maps of a state folder, by name. Any thread may borrow one; only the writing thread changes the shelf. */
#ifndef STORE_MAPS_REGISTRY_H
#define STORE_MAPS_REGISTRY_H

#include "store/maps/map.h"

#include <limits.h>
#include <sys/queue.h>

typedef struct map_shelf map_shelf;

typedef struct shelved_map {
    char name[NAME_SIZE];
    uint64_t serial;       /* tells a map from an earlier one of the same name */
    place_map *map;        /* NULL if its file could not be opened */
    percept_error problem; /* then, why */

    /* The shelf's own. */
    TAILQ_ENTRY(shelved_map) link;
    int borrowers, exporters;
    bool leaving, is_reopening;
    double reopen_at_ms;
} shelved_map;

/* Opens every map in the folder. A damaged one is logged, listed with its problem and left untouched. */
percept_status shelf_open(const char *state_folder, map_shelf **shelf, percept_error *error);
void shelf_close(map_shelf *shelf);

/* A borrowed map stays open until it is given back. It may be a damaged one, which is tried again now and then. */
percept_status shelf_borrow(map_shelf *shelf, const char *name, shelved_map **entry, percept_error *error);
/* The first by name after `after`, or NULL. */
shelved_map *shelf_borrow_next(map_shelf *shelf, const char *after);
void shelf_give_back(map_shelf *shelf, shelved_map *entry);

/* A new path on the maps' disk. Whatever a crash leaves there goes at the next start. */
void shelf_scratch_path(map_shelf *shelf, char path[PATH_MAX]);
void shelf_discard(const char *path);

/* Gives a descriptor of a copy that has no name, and goes when that is closed. */
percept_status shelf_export(map_shelf *shelf, shelved_map *entry, int *descriptor, size_t *size, percept_error *error);

/* Moves a map file from a scratch path into place, over any map of that name. */
percept_status shelf_install(map_shelf *shelf, const char *name, const char *path, percept_error *error);
percept_status shelf_remove(map_shelf *shelf, const char *name, percept_error *error);

#endif
