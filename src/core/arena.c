#include "core/arena.h"

#include "core/budget.h"
#include "core/common.h"
#include "core/error.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, MIN_HUGE_PAGES = 4, WARM_MIB = 24 };

/* Sits just before the memory handed out. */
struct arena_block {
    struct arena_block *older, *newer;
    void *allocation;
    size_t bytes;
};

void *arena_alloc(memory_arena *arena, size_t count, size_t size, percept_error *error)
{
    /* Aligning by hand lets glibc reuse freed blocks, which it does poorly for posix_memalign. */
    size_t bytes, capacity = budget_capacity(arena->budget);
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(struct arena_block) + CACHE_LINE, &bytes) ||
        bytes > capacity - arena->bytes) {
        error_set(error, PERCEPT_TOO_LARGE,
                  "this needs more than the whole memory budget of %zu MiB; send less, or raise memory-budget-mib",
                  capacity / MEBIBYTE);
        return NULL;
    }
    if (budget_reserve(arena->budget, bytes, 0, error) != PERCEPT_OK)
        return NULL;
    char *allocation = malloc(bytes);
    if (!allocation) {
        budget_return(arena->budget, bytes);
        error_set(error, PERCEPT_NO_MEMORY, "the system refused %zu bytes of memory", bytes);
        return NULL;
    }
    if (bytes >= (size_t)MIN_HUGE_PAGES * HUGE_PAGE) /* fewer faults and TLB misses */
        madvise(allocation + -(uintptr_t)allocation % HUGE_PAGE, (bytes / HUGE_PAGE - 1) * HUGE_PAGE, MADV_HUGEPAGE);
    char *memory = allocation + sizeof(struct arena_block);
    memory += -(uintptr_t)memory % CACHE_LINE;
    struct arena_block *block = (struct arena_block *)memory - 1;
    *block = (struct arena_block){.older = arena->newest, .allocation = allocation, .bytes = bytes};
    if (arena->newest)
        arena->newest->newer = block;
    arena->newest = block;
    arena->bytes += bytes;
    return memory;
}

void *arena_zeroed(memory_arena *arena, size_t count, size_t size, percept_error *error)
{
    void *memory = arena_alloc(arena, count, size, error);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *arena_copy(memory_arena *arena, const void *bytes, size_t size, percept_error *error)
{
    char *copy = arena_alloc(arena, size + 1, 1, error);
    if (!copy)
        return NULL;
    if (size > 0)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *arena_printf(memory_arena *arena, percept_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(arena, size, 1, error);
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void arena_release(memory_arena *arena, const void *memory)
{
    if (!memory)
        return;
    const struct arena_block *block = (const struct arena_block *)memory - 1;
    if (block->older)
        block->older->newer = block->newer;
    if (block->newer)
        block->newer->older = block->older;
    else
        arena->newest = block->older;
    size_t bytes = block->bytes;
    free(block->allocation);
    arena->bytes -= bytes;
    budget_return(arena->budget, bytes);
}

void arena_clear(memory_arena *arena)
{
    for (struct arena_block *block = arena->newest, *older; block; block = older) {
        older = block->older;
        free(block->allocation);
    }
    budget_return(arena->budget, arena->bytes);
    *arena = (memory_arena){.budget = arena->budget};
}

void arena_adopt(memory_arena *arena, const memory_arena *other)
{
    struct arena_block *oldest = other->newest;
    if (!oldest)
        return;
    while (oldest->older)
        oldest = oldest->older;
    if ((oldest->older = arena->newest))
        arena->newest->newer = oldest;
    arena->newest = other->newest;
    arena->bytes += other->bytes;
}

void arena_keep_freed_memory(void)
{
    mallopt(M_ARENA_MAX, 1); /* or each worker thread would keep its own largest request's memory */
    mallopt(M_MMAP_THRESHOLD, (int)(32 * MEBIBYTE));
    mallopt(M_TRIM_THRESHOLD, (int)(64 * MEBIBYTE));
}

void arena_warm_up(percept_budget *budget)
{
    memory_arena arena = {.budget = budget};
    arena_zeroed(&arena, WARM_MIB, MEBIBYTE, &(percept_error){0});
    arena_clear(&arena);
}
