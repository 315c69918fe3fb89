/* A hash table of 64-bit keys, for grids of which only some cells exist. */
#ifndef CORE_KEY_TABLE_H
#define CORE_KEY_TABLE_H

#include "core/arena.h"

#include <stdint.h>

typedef struct {
    uint64_t key;
    uint32_t number; /* from 1; 0 marks an empty entry */
} key_entry;

/* Numbers keys in the order in which they are met. Starts zeroed but for its arena and error. */
typedef struct {
    memory_arena *arena;
    percept_error *error;
    key_entry *entries;
    uint64_t *keys; /* by number, less 1 */
    uint32_t count, room, mask;
    int shift;
} key_table;

/* Makes room for `more` new keys. */
percept_status key_table_reserve(key_table *table, size_t more);
void key_table_release(const key_table *table);

/* A large table misses the cache at every key, so loops fetch the entry that they will want this many keys later. */
enum { LOOK_AHEAD = 16 };

static inline size_t key_table_home(const key_table *table, uint64_t key)
{
    return (key * 0x9e3779b97f4a7c15U) >> table->shift;
}

static inline void key_table_prefetch(const key_table *table, uint64_t key)
{
    __builtin_prefetch(&table->entries[key_table_home(table, key)]);
}

static inline key_entry *key_table_entry(const key_table *table, uint64_t key)
{
    size_t at = key_table_home(table, key);
    while (table->entries[at].key != key && table->entries[at].number)
        at = (at + 1) & table->mask;
    return &table->entries[at];
}

static inline uint32_t key_table_number(key_table *table, uint64_t key)
{
    key_entry *entry = key_table_entry(table, key);
    if (!entry->number) {
        table->keys[table->count] = key;
        *entry = (key_entry){key, ++table->count};
    }
    return entry->number;
}

#endif
