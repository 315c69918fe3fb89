#include "service/history.h"

#include "core/job.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <uv.h>

enum { ACCEPTED = 202, MAX_REQUESTS = 200 };

typedef struct entry {
    TAILQ_ENTRY(entry) link;
    char id[NAME_SIZE];
    uint64_t position;
    memory_arena text, pictures, request;
    kept_result result;
} entry;

TAILQ_HEAD(entry_list, entry);

struct result_history {
    const char *node;
    uint32_t run_mark;
    atomic_uint_fast64_t last_number;
    pthread_mutex_t lock;
    struct entry_list entries, promises; /* oldest first */
    entry *oldest_with_pictures, *oldest_with_request;
    uint64_t last_position;
    size_t text_bytes, picture_bytes, capacity, request_bytes, request_capacity;
};

result_history *history_create(size_t capacity_bytes, size_t request_bytes, const char *node)
{
    result_history *history = calloc(1, sizeof *history);
    if (!history || uv_random(NULL, NULL, &history->run_mark, sizeof history->run_mark, 0, NULL) != 0) {
        free(history);
        return NULL;
    }
    history->node = node;
    history->capacity = capacity_bytes;
    history->request_capacity = request_bytes;
    pthread_mutex_init(&history->lock, NULL);
    TAILQ_INIT(&history->entries);
    TAILQ_INIT(&history->promises);
    return history;
}

static void entry_free(entry *gone)
{
    if (gone) {
        arena_clear(&gone->text);
        arena_clear(&gone->pictures);
        arena_clear(&gone->request);
    }
    free(gone);
}

static void drop_oldest_pictures(result_history *history)
{
    entry *oldest = history->oldest_with_pictures;
    history->picture_bytes -= oldest->pictures.bytes;
    arena_clear(&oldest->pictures);
    oldest->result.drawing = (overlay){0};
    history->oldest_with_pictures = TAILQ_NEXT(oldest, link);
}

static void drop_oldest_request(result_history *history)
{
    entry *oldest = history->oldest_with_request;
    history->request_bytes -= oldest->request.bytes;
    arena_clear(&oldest->request);
    oldest->result.request = (kept_request){0};
    history->oldest_with_request = TAILQ_NEXT(oldest, link);
}

static bool keeps_too_many_requests(const result_history *history)
{
    uint64_t newer = history->oldest_with_request ? history->last_position - history->oldest_with_request->position : 0;
    return newer >= MAX_REQUESTS || (newer > 0 && history->request_bytes > history->request_capacity);
}

/* Text may take up to half. */
static void trim(result_history *history, size_t capacity)
{
    for (entry *oldest = TAILQ_FIRST(&history->entries), *next; oldest && history->text_bytes > capacity / 2;
         oldest = next) {
        next = TAILQ_NEXT(oldest, link);
        if (history->oldest_with_pictures == oldest)
            drop_oldest_pictures(history);
        if (history->oldest_with_request == oldest)
            drop_oldest_request(history);
        TAILQ_REMOVE(&history->entries, oldest, link);
        history->text_bytes -= sizeof *oldest + oldest->text.bytes;
        entry_free(oldest);
    }
    while (history->text_bytes + history->picture_bytes > capacity)
        drop_oldest_pictures(history);
    while (keeps_too_many_requests(history))
        drop_oldest_request(history);
}

void history_destroy(result_history *history)
{
    if (!history)
        return;
    trim(history, 0);
    pthread_mutex_destroy(&history->lock);
    free(history);
}

size_t history_bytes(result_history *history)
{
    pthread_mutex_lock(&history->lock);
    size_t bytes = history->text_bytes + history->picture_bytes;
    pthread_mutex_unlock(&history->lock);
    return bytes;
}

void history_new_id(result_history *history, char id[NAME_SIZE])
{
    snprintf(id, NAME_SIZE, "%s-%08" PRIx32 "-%" PRIuFAST64, history->node, history->run_mark,
             atomic_fetch_add(&history->last_number, 1) + 1);
}

static bool copy_text(memory_arena *arena, const kept_result *from, kept_result *to, percept_error *error)
{
    *to = (kept_result){from->task, .status = from->status};
    if (from->json)
        to->json = arena_copy(arena, from->json, strlen(from->json), error);
    if (from->reply)
        to->reply = arena_copy(arena, from->reply, strlen(from->reply), error);
    return !to->json == !from->json && !to->reply == !from->reply;
}

static bool copy_pictures(memory_arena *arena, const overlay *from, overlay *to, percept_error *error)
{
    const probability_maps *probabilities = &from->probabilities;
    *to = *from;
    if (!from->strokes)
        return true;
    to->strokes = arena_copy(arena, from->strokes, from->stroke_count * sizeof *from->strokes, error);
    if (from->backdrop.rgb)
        to->backdrop.rgb =
            arena_copy(arena, from->backdrop.rgb, (size_t)3 * from->backdrop.width * from->backdrop.height, error);
    else
        to->backdrop_file.bytes = arena_copy(arena, from->backdrop_file.bytes, from->backdrop_file.size, error);
    if (from->labels.runs)
        to->labels.runs = arena_copy(arena, from->labels.runs, from->labels.count * sizeof(label_run), error);
    if (probabilities->values)
        to->probabilities.values =
            arena_copy(arena, probabilities->values,
                       (size_t)probabilities->count * probabilities->columns * probabilities->rows, error);
    return to->strokes && (to->backdrop.rgb || to->backdrop_file.bytes) && !to->labels.runs == !from->labels.runs &&
           !to->probabilities.values == !probabilities->values;
}

static bool copy_request(memory_arena *arena, const kept_request *from, kept_request *to, percept_error *error)
{
    if (!from->json)
        return true;
    const char *json = arena_copy(arena, from->json, strlen(from->json), error);
    request_file *parts = json ? arena_alloc(arena, from->part_count, sizeof *parts, error) : NULL;
    for (int i = 0; parts && i < from->part_count; i++) {
        const request_file *part = &from->parts[i];
        parts[i] = (request_file){NULL, arena_copy(arena, part->bytes, part->size, error), part->size};
        if (!parts[i].bytes)
            return false;
    }
    *to = (kept_request){parts ? json : NULL, parts, from->part_count};
    return parts;
}

static entry *entry_create(const char *id, const kept_result *result, percept_error *error)
{
    entry *made = calloc(1, sizeof *made);
    if (made && copy_text(&made->text, result, &made->result, error) &&
        copy_pictures(&made->pictures, &result->drawing, &made->result.drawing, error)) {
        snprintf(made->id, sizeof made->id, "%s", id);
        return made;
    }
    entry_free(made);
    return NULL;
}

static entry *find(struct entry_list *list, const char *id)
{
    entry *found = TAILQ_LAST(list, entry_list);
    while (found && strcmp(found->id, id) != 0)
        found = TAILQ_PREV(found, entry_list, link);
    return found;
}

percept_status history_promise(result_history *history, const char *id, const char *task, percept_error *error)
{
    entry *promise = entry_create(id, &(kept_result){task, .status = ACCEPTED}, error);
    if (!promise)
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a result");
    pthread_mutex_lock(&history->lock);
    TAILQ_INSERT_TAIL(&history->promises, promise, link);
    pthread_mutex_unlock(&history->lock);
    return PERCEPT_OK;
}

void history_keep(result_history *history, const char *id, bool was_promised, const kept_result *result)
{
    entry *added = result->json ? entry_create(id, result, &(percept_error){0}) : NULL;
    if (added && history->request_capacity > 0 &&
        !copy_request(&added->request, &result->request, &added->result.request, &(percept_error){0}))
        arena_clear(&added->request);
    pthread_mutex_lock(&history->lock);
    entry *promise = was_promised ? find(&history->promises, id) : NULL;
    if (promise)
        TAILQ_REMOVE(&history->promises, promise, link);
    /* One result that could never fit must not push out all the others. */
    if (added && (promise || !was_promised) && sizeof *added + added->text.bytes <= history->capacity / 2) {
        added->position = ++history->last_position;
        TAILQ_INSERT_TAIL(&history->entries, added, link);
        history->oldest_with_pictures = history->oldest_with_pictures ? history->oldest_with_pictures : added;
        history->oldest_with_request = history->oldest_with_request ? history->oldest_with_request : added;
        history->request_bytes += added->request.bytes;
        history->text_bytes += sizeof *added + added->text.bytes;
        history->picture_bytes += added->pictures.bytes;
        trim(history, history->capacity);
        added = NULL;
    }
    pthread_mutex_unlock(&history->lock);
    entry_free(promise);
    entry_free(added);
}

percept_status history_fetch(result_history *history, const char *id, history_part part, percept_job *job,
                             kept_result *result)
{
    pthread_mutex_lock(&history->lock);
    const entry *found = find(&history->promises, id);
    found = found ? found : find(&history->entries, id);
    kept_request asked = found && part >= FETCH_REQUEST ? found->result.request : (kept_request){0};
    asked.part_count = part == FETCH_REQUEST_AND_PARTS ? asked.part_count : 0;
    bool copied =
        found && copy_text(&job->arena, &found->result, result, &job->error) &&
        (part != FETCH_PICTURES || copy_pictures(&job->arena, &found->result.drawing, &result->drawing, &job->error)) &&
        copy_request(&job->arena, &asked, &result->request, &job->error);
    pthread_mutex_unlock(&history->lock);
    if (!found)
        return JOB_FAIL(job, PERCEPT_NOT_FOUND, "the result \"%s\" is unknown or has expired", id);
    if (copied && part == FETCH_PICTURES && !result->drawing.strokes)
        return JOB_FAIL(
            job, PERCEPT_NOT_FOUND,
            "the result \"%s\" has no pictures, or they have expired; include puts them in the answer itself", id);
    if (copied && part >= FETCH_REQUEST && !result->request.json)
        return JOB_FAIL(
            job, PERCEPT_NOT_FOUND,
            "the frame of the result \"%s\" is not kept; only the newest %d are, as far as frames-mib has room", id,
            MAX_REQUESTS);
    return copied ? PERCEPT_OK : job_failure(job);
}

static bool is_wanted(const history_cursor *cursor, const entry *candidate)
{
    return !cursor->task || strcmp(cursor->task, candidate->result.task) == 0;
}

static void pass(history_cursor *cursor, const entry *passed)
{
    cursor->position = passed->position;
    memcpy(cursor->last, passed->id, sizeof cursor->last);
}

void history_seek(result_history *history, const char *after, size_t newest, history_cursor *cursor)
{
    pthread_mutex_lock(&history->lock);
    const entry *first = TAILQ_FIRST(&history->entries);
    const entry *before = after ? find(&history->entries, after) : TAILQ_LAST(&history->entries, entry_list);
    for (size_t left = newest; !after && before && left > 0; before = TAILQ_PREV(before, entry_list, link))
        left -= is_wanted(cursor, before);
    cursor->position = first ? first->position - 1 : history->last_position;
    cursor->missed = after && !before;
    if (before)
        pass(cursor, before);
    pthread_mutex_unlock(&history->lock);
}

void history_read(result_history *history, history_cursor *cursor, history_reader *read, void *context)
{
    pthread_mutex_lock(&history->lock);
    const entry *next = NULL;
    for (const entry *at = TAILQ_LAST(&history->entries, entry_list); at && at->position > cursor->position;
         at = TAILQ_PREV(at, entry_list, link))
        next = at;
    cursor->missed |= next && next->position > cursor->position + 1;
    for (; next && (!is_wanted(cursor, next) || read(context, next->id, &next->result)); next = TAILQ_NEXT(next, link))
        pass(cursor, next);
    pthread_mutex_unlock(&history->lock);
}
