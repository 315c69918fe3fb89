#include "server/history.h"

#include "core/job.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <uv.h>

typedef struct entry {
    TAILQ_ENTRY(entry) link;
    char id[RESULT_ID_SIZE];
    memory_arena arena;
    kept_result result;
} entry;

struct result_history {
    uint32_t run_mark;
    atomic_uint_fast64_t last_number;
    pthread_mutex_t lock;
    TAILQ_HEAD(, entry) entries; /* oldest first */
    size_t bytes, capacity;
};

result_history *history_create(size_t capacity_bytes)
{
    result_history *history = calloc(1, sizeof *history);
    if (!history || uv_random(NULL, NULL, &history->run_mark, sizeof history->run_mark, 0, NULL) != 0) {
        free(history);
        return NULL;
    }
    history->capacity = capacity_bytes;
    pthread_mutex_init(&history->lock, NULL);
    TAILQ_INIT(&history->entries);
    return history;
}

static void trim(result_history *history, size_t capacity)
{
    for (entry *oldest = TAILQ_FIRST(&history->entries), *next; oldest && history->bytes > capacity; oldest = next) {
        next = TAILQ_NEXT(oldest, link);
        TAILQ_REMOVE(&history->entries, oldest, link);
        history->bytes -= sizeof *oldest + oldest->arena.bytes;
        arena_clear(&oldest->arena);
        free(oldest);
    }
}

void history_destroy(result_history *history)
{
    if (!history)
        return;
    trim(history, 0);
    pthread_mutex_destroy(&history->lock);
    free(history);
}

void history_new_id(result_history *history, char id[RESULT_ID_SIZE])
{
    snprintf(id, RESULT_ID_SIZE, "%08" PRIx32 "-%" PRIuFAST64, history->run_mark,
             atomic_fetch_add(&history->last_number, 1) + 1);
}

static bool copy_result(memory_arena *arena, const kept_result *from, kept_result *to, percept_error *error)
{
    const overlay *drawing = &from->drawing;
    *to = *from;
    to->json = arena_copy(arena, from->json, strlen(from->json), error);
    to->drawing.strokes = arena_copy(arena, drawing->strokes, drawing->stroke_count * sizeof *drawing->strokes, error);
    to->drawing.backdrop.rgb =
        arena_copy(arena, drawing->backdrop.rgb, (size_t)3 * drawing->backdrop.width * drawing->backdrop.height, error);
    if (drawing->labels.runs)
        to->drawing.labels.runs =
            arena_copy(arena, drawing->labels.runs, drawing->labels.count * sizeof(label_run), error);
    const class_chances *chances = &drawing->chances;
    if (chances->values)
        to->drawing.chances.values =
            arena_copy(arena, chances->values, (size_t)chances->count * chances->columns * chances->rows, error);
    return to->json && to->drawing.strokes && to->drawing.backdrop.rgb &&
           !to->drawing.labels.runs == !drawing->labels.runs && !to->drawing.chances.values == !chances->values;
}

void history_keep(result_history *history, const char *id, const kept_result *result)
{
    entry *added = calloc(1, sizeof *added);
    if (!added)
        return;
    if (!copy_result(&added->arena, result, &added->result, &(percept_error){0})) {
        arena_clear(&added->arena);
        free(added);
        return;
    }
    snprintf(added->id, sizeof added->id, "%s", id);
    pthread_mutex_lock(&history->lock);
    TAILQ_INSERT_TAIL(&history->entries, added, link);
    history->bytes += sizeof *added + added->arena.bytes;
    trim(history, history->capacity);
    pthread_mutex_unlock(&history->lock);
}

percept_status history_fetch(result_history *history, const char *id, percept_job *job, kept_result *result)
{
    pthread_mutex_lock(&history->lock);
    const entry *found = TAILQ_FIRST(&history->entries);
    while (found && strcmp(found->id, id) != 0)
        found = TAILQ_NEXT(found, link);
    bool copied = found && copy_result(&job->arena, &found->result, result, &job->error);
    pthread_mutex_unlock(&history->lock);
    if (!found)
        return JOB_FAIL(job, PERCEPT_NOT_FOUND,
                        "the result \"%s\" is unknown or has expired; include puts "
                        "pictures in the answer itself",
                        id);
    return copied ? PERCEPT_OK : job_failure(job);
}
