#include "store/read_log.h"

#include <string.h>

static _Thread_local read_log *current;

void read_log_start(read_log *log)
{
    current = log;
}

static const char *copy(const char *text)
{
    return arena_copy(current->arena, text, strlen(text), &(percept_error){0});
}

void read_log_note(const char *kind, const char *name, const char *text)
{
    if (!current)
        return;
    for (const logged_read *read = current->reads; read; read = read->next) {
        if (strcmp(read->kind, kind) == 0 && strcmp(read->name, name) == 0)
            return;
    }
    logged_read read = {copy(kind), copy(name), copy(text), current->reads};
    logged_read *added = read.kind && read.name && read.text
                             ? arena_copy(current->arena, &read, sizeof read, &(percept_error){0})
                             : NULL;
    current->has_gaps |= !added;
    current->reads = added ? added : current->reads;
}

void read_log_note_all_views(void)
{
    if (current)
        current->has_all_views = true;
}
