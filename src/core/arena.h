/* Blocks of memory that are freed together, and charged to a budget before they are taken. */
#ifndef CORE_ARENA_H
#define CORE_ARENA_H

#include <percept/job.h>

/* Starts zeroed, with a budget or none. */
typedef struct {
    struct arena_block *newest;
    percept_budget *budget;
    size_t bytes;
} memory_arena;

/* Uninitialised and aligned to a cache line. On NULL, the error says why. */
void *arena_alloc(memory_arena *arena, size_t count, size_t size, percept_error *error);
void *arena_zeroed(memory_arena *arena, size_t count, size_t size, percept_error *error);
/* With a NUL after the bytes, so that text becomes a string. */
void *arena_copy(memory_arena *arena, const void *bytes, size_t size, percept_error *error);
char *arena_printf(memory_arena *arena, percept_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Frees one block early. Accepts NULL. */
void arena_release(memory_arena *arena, const void *memory);
void arena_clear(memory_arena *arena);
/* Takes over every block of an arena with the same budget, which must not be used again. */
void arena_adopt(memory_arena *arena, const memory_arena *other);

/* Has malloc, for the whole process, reuse one job's frames and working space for the next instead of
 * faulting in fresh pages each time. For programs to call; the library never does. */
void arena_keep_freed_memory(void);
/* After that, faults in as much as a job at 640x480 needs, so that the first is as quick as the rest. */
void arena_warm_up(percept_budget *budget);

#endif
