/* Which stored documents a thread has read, so that a result can be saved with what it used. */
#ifndef STORE_READ_LOG_H
#define STORE_READ_LOG_H

#include "core/arena.h"

#include <stdbool.h>

typedef struct logged_read {
    const char *kind, *name, *text;
    struct logged_read *next;
} logged_read;

typedef struct {
    memory_arena *arena;
    logged_read *reads; /* each document once, as it first was */
    bool has_all_views; /* the views of every object were read */
    bool has_gaps;      /* memory ran out */
} read_log;

/* This thread's reads go to the log, until a call with NULL. */
void read_log_start(read_log *log);

void read_log_note(const char *kind, const char *name, const char *text);
void read_log_note_all_views(void);

#endif
