/* Gaussian filtering in many dimensions on the permutohedral lattice (Adams, Baek and Davis). */
#ifndef TASKS_SEGMENT_LATTICE_H
#define TASKS_SEGMENT_LATTICE_H

#include "core/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    uint32_t number; /* from 1; 0 marks an empty entry */
} vertex_entry;

/* Numbers lattice points in the order in which they are met. Starts zeroed but for its arena and error. */
typedef struct {
    memory_arena *arena;
    percept_error *error;
    vertex_entry *entries;
    uint64_t *keys; /* by number, less 1 */
    uint32_t count, room, mask;
    int shift;
} vertex_table;

/* Makes room for `more` new vertices. */
percept_status vertex_table_reserve(vertex_table *table, size_t more);

/* A large table misses the cache at every key, so loops fetch the entry that they will want this many keys later. */
enum { LOOK_AHEAD = 16 };

static inline size_t vertex_table_home(const vertex_table *table, uint64_t key)
{
    return (key * 0x9e3779b97f4a7c15U) >> table->shift;
}

static inline void vertex_table_prefetch(const vertex_table *table, uint64_t key)
{
    __builtin_prefetch(&table->entries[vertex_table_home(table, key)]);
}

static inline vertex_entry *vertex_table_entry(const vertex_table *table, uint64_t key)
{
    size_t at = vertex_table_home(table, key);
    while (table->entries[at].key != key && table->entries[at].number)
        at = (at + 1) & table->mask;
    return &table->entries[at];
}

static inline uint32_t vertex_table_number(vertex_table *table, uint64_t key)
{
    vertex_entry *entry = vertex_table_entry(table, key);
    if (!entry->number) {
        table->keys[table->count] = key;
        *entry = (vertex_entry){key, ++table->count};
    }
    return entry->number;
}

typedef struct {
    uint32_t before, after; /* 0 where no point touches the neighbour */
} vertex_neighbours;

typedef struct {
    int dimensions, stride;
    uint32_t count;
    vertex_neighbours *neighbours; /* for each axis, by vertex number */
    float *values, *spare;         /* `stride` floats for each vertex number; those of number 0 stay zero */
} lattice;

/* Links the table's vertices, and takes room for up to `stride` values at each from the job. */
percept_status lattice_create(percept_job *job, const vertex_table *vertices, int dimensions, int stride,
                              lattice *grid);
void lattice_release(percept_job *job, const lattice *grid);

/* Sets `stride`, a multiple of 4, and zeroes the values. */
void lattice_clear(lattice *grid, int stride);

/* Blurs the values along each axis in turn. */
void lattice_blur(percept_pool *pool, lattice *grid);

#endif
