#include "core/key_table.h"

#include "core/error.h"

percept_status key_table_reserve(key_table *table, size_t more)
{
    if (table->count + more <= table->room)
        return PERCEPT_OK;
    key_table old = *table;
    int bits = 8;
    while (((size_t)1 << bits) / 2 < table->count + more)
        bits++;
    table->shift = 64 - bits;
    table->mask = (1U << bits) - 1;
    table->room = (1U << bits) / 2;
    table->entries = arena_zeroed(table->arena, (size_t)1 << bits, sizeof *table->entries, table->error);
    table->keys = arena_alloc(table->arena, table->room, sizeof *table->keys, table->error);
    if (!table->entries || !table->keys)
        return failure(table->error);
    table->count = 0;
    for (uint32_t i = 0; i < old.count; i++)
        key_table_number(table, old.keys[i]);
    key_table_release(&old);
    return PERCEPT_OK;
}

void key_table_release(const key_table *table)
{
    arena_release(table->arena, table->entries);
    arena_release(table->arena, table->keys);
}
