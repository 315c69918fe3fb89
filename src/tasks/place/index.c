#include "tasks/place/index.h"

#include "geometry/vector.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { FULL_WEIGHT = UINT16_MAX, MAX_SAMPLE_STEPS = 64 };

/* Weights are rounded as they are on disk, so that a restart changes no score. */
typedef struct __attribute__((packed)) {
    uint32_t slot;
    uint16_t weight;
} posting;

typedef struct {
    posting *items;
    uint32_t count, capacity;
} posting_list;

struct percept_place_index {
    const percept_vocabulary *vocabulary;
    pthread_rwlock_t lock;
    posting_list *lists;  /* by word */
    index_entry *entries; /* by slot, in the order of their ids; a removed one keeps its slot */
    uint32_t slot_count, slot_capacity, live_count;
    pthread_mutex_t cache_lock;
    struct {
        int64_t id;
        void *bytes;
    } cache[INDEX_CACHE_SLOTS];
};

percept_place_index *percept_place_index_create(const percept_vocabulary *vocabulary)
{
    percept_place_index *index = calloc(1, sizeof *index);
    if (!index || !(index->lists = calloc(vocabulary->word_count, sizeof *index->lists))) {
        free(index);
        return NULL;
    }
    index->vocabulary = vocabulary;
    /* Steady queries must not keep an insert out for ever. */
    index->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    index->cache_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return index;
}

void percept_place_index_destroy(percept_place_index *index)
{
    if (!index)
        return;
    for (uint32_t word = 0; word < index->vocabulary->word_count; word++)
        free(index->lists[word].items);
    for (int slot = 0; slot < INDEX_CACHE_SLOTS; slot++)
        free(index->cache[slot].bytes);
    pthread_mutex_destroy(&index->cache_lock);
    pthread_rwlock_destroy(&index->lock);
    free(index->lists);
    free(index->entries);
    free(index);
}

const percept_vocabulary *index_vocabulary(const percept_place_index *index)
{
    return index->vocabulary;
}

/* Gives the array with room for `needed` items, or NULL. */
static void *with_room(void *items, uint64_t needed, uint32_t *capacity, size_t size, percept_error *error)
{
    if (needed <= *capacity)
        return items;
    uint64_t larger = needed + needed / 2 + 2;
    void *moved = larger <= UINT32_MAX ? reallocarray(items, larger, size) : NULL;
    if (moved)
        *capacity = (uint32_t)larger;
    else
        error_set(error, PERCEPT_NO_MEMORY, "out of memory for the index");
    return moved;
}

static percept_status reserve_postings(percept_place_index *index, uint32_t word, uint64_t count, percept_error *error)
{
    if (word >= index->vocabulary->word_count)
        return FAIL(error, PERCEPT_BAD_FILE, "the word %u is not in the vocabulary", word);
    posting_list *list = &index->lists[word];
    posting *items = with_room(list->items, list->count + count, &list->capacity, sizeof *items, error);
    if (!items)
        return failure(error);
    list->items = items;
    return PERCEPT_OK;
}

static percept_status reserve_slots(percept_place_index *index, uint64_t count, percept_error *error)
{
    index_entry *entries =
        with_room(index->entries, index->slot_count + count, &index->slot_capacity, sizeof *entries, error);
    if (!entries)
        return failure(error);
    index->entries = entries;
    return PERCEPT_OK;
}

percept_status index_reserve(percept_place_index *index, percept_words words, uint32_t count, percept_error *error)
{
    pthread_rwlock_wrlock(&index->lock);
    percept_status status = reserve_slots(index, count, error);
    for (int i = 0; i < words.count && status == PERCEPT_OK; i++)
        status = reserve_postings(index, words.words[i].word, count, error);
    pthread_rwlock_unlock(&index->lock);
    return status;
}

static percept_status post(percept_place_index *index, uint32_t slot, packed_posting packed, percept_error *error)
{
    TRY(reserve_postings(index, packed.word, 1, error));
    posting_list *list = &index->lists[packed.word];
    list->items[list->count++] = (posting){slot, packed.weight};
    return PERCEPT_OK;
}

packed_posting index_pack(percept_word word, int64_t id)
{
    float weight = word.weight > 0 ? MIN(word.weight, 1) : 0;
    return (packed_posting){word.word, (uint16_t)(id % INDEX_SEGMENT_IDS), (uint16_t)lrintf(weight * FULL_WEIGHT)};
}

static uint64_t hash_of(const char *label)
{
    uint64_t hash = 0;
    for (; label && *label; label++) {
        hash += (unsigned char)*label;
        hash = random_next(&hash);
    }
    return hash;
}

static percept_status add_locked(percept_place_index *index, index_entry entry, percept_words words,
                                 percept_error *error)
{
    uint32_t slot = index->slot_count;
    if (entry.id < 0 || (slot > 0 && entry.id <= index->entries[slot - 1].id))
        return FAIL(error, PERCEPT_BAD_OPTION, "a keyframe's id must be greater than the last one's");
    TRY(reserve_slots(index, 1, error));
    index_entry *entries = index->entries;
    /* It counts as removed until all its words are in. */
    entries[index->slot_count++] = entry;
    entries[slot].removed = true;
    for (int i = 0; i < words.count; i++)
        TRY(post(index, slot, index_pack(words.words[i], entry.id), error));
    entries[slot].removed = false;
    index->live_count++;
    return PERCEPT_OK;
}

percept_status percept_place_index_add(percept_place_index *index, int64_t id, const percept_vector *position,
                                       const char *label, percept_words words, percept_error *error)
{
    index_entry entry = {
        id, {position ? *position : (vec3){NAN, NAN, NAN}, {NAN, NAN, NAN, NAN}}, .label_hash = hash_of(label)};
    pthread_rwlock_wrlock(&index->lock);
    percept_status status = add_locked(index, entry, words, error);
    pthread_rwlock_unlock(&index->lock);
    return status;
}

/* The first slot whose id is not less than this one. */
static uint32_t slot_from(const percept_place_index *index, int64_t id)
{
    uint32_t low = 0, high = index->slot_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (index->entries[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

percept_status index_add_segment(percept_place_index *index, int64_t segment, const void *postings, size_t count,
                                 percept_error *error)
{
    uint32_t slots[INDEX_SEGMENT_IDS];
    memset(slots, 0xff, sizeof slots);
    pthread_rwlock_wrlock(&index->lock);
    for (uint32_t slot = slot_from(index, segment * INDEX_SEGMENT_IDS);
         slot < index->slot_count && index->entries[slot].id / INDEX_SEGMENT_IDS == segment; slot++)
        slots[index->entries[slot].id % INDEX_SEGMENT_IDS] = slot;
    percept_status status = PERCEPT_OK;
    for (size_t i = 0; i < count && status == PERCEPT_OK; i++) {
        packed_posting packed;
        memcpy(&packed, (const char *)postings + i * sizeof packed, sizeof packed);
        if (packed.offset < INDEX_SEGMENT_IDS && slots[packed.offset] != UINT32_MAX)
            status = post(index, slots[packed.offset], packed, error);
    }
    pthread_rwlock_unlock(&index->lock);
    return status;
}

void percept_place_index_remove(percept_place_index *index, int64_t id)
{
    pthread_rwlock_wrlock(&index->lock);
    uint32_t slot = slot_from(index, id);
    if (slot < index->slot_count && index->entries[slot].id == id && !index->entries[slot].removed) {
        index->entries[slot].removed = true;
        index->live_count--;
    }
    pthread_rwlock_unlock(&index->lock);
}

void percept_place_index_set_poses(percept_place_index *index, const percept_keyframe_pose *poses, size_t count)
{
    pthread_rwlock_wrlock(&index->lock);
    for (const percept_keyframe_pose *given = poses; given < poses + count; given++) {
        uint32_t slot = slot_from(index, given->id);
        if (slot < index->slot_count && index->entries[slot].id == given->id)
            index->entries[slot].pose = given->pose;
    }
    pthread_rwlock_unlock(&index->lock);
}

int index_sample(percept_place_index *index, int count, int64_t *ids)
{
    int found = 0;
    uint64_t live = 0, step = 1;
    pthread_rwlock_rdlock(&index->lock);
    while (index->live_count / step >= MAX_SAMPLE_STEPS)
        step *= 2;
    uint64_t span = index->live_count / step * step;
    for (uint32_t slot = 0; slot < index->slot_count && found < count; slot++) {
        if (!index->entries[slot].removed && ++live * count > found * span)
            ids[found++] = index->entries[slot].id;
    }
    pthread_rwlock_unlock(&index->lock);
    return found;
}

bool index_recall(percept_place_index *index, int slot, int64_t id, void *bytes, size_t size)
{
    pthread_mutex_lock(&index->cache_lock);
    bool is_held = index->cache[slot].bytes && index->cache[slot].id == id;
    if (is_held)
        memcpy(bytes, index->cache[slot].bytes, size);
    pthread_mutex_unlock(&index->cache_lock);
    return is_held;
}

void index_memorise(percept_place_index *index, int slot, int64_t id, const void *bytes, size_t size)
{
    pthread_mutex_lock(&index->cache_lock);
    if (index->cache[slot].bytes || (index->cache[slot].bytes = malloc(size)))
        memcpy(index->cache[slot].bytes, bytes, size);
    index->cache[slot].id = id;
    pthread_mutex_unlock(&index->cache_lock);
}

size_t percept_place_index_count(percept_place_index *index)
{
    pthread_rwlock_rdlock(&index->lock);
    size_t count = index->live_count;
    pthread_rwlock_unlock(&index->lock);
    return count;
}

int index_neighbours(percept_place_index *index, int64_t id, int direction, int count, int64_t *ids)
{
    int found = 0;
    pthread_rwlock_rdlock(&index->lock);
    for (int64_t slot = (int64_t)slot_from(index, id) + direction;
         slot >= 0 && slot < index->slot_count && found < count; slot += direction) {
        if (!index->entries[slot].removed)
            ids[found++] = index->entries[slot].id;
    }
    pthread_rwlock_unlock(&index->lock);
    return found;
}

/* For vectors that each sum to 1, the L1 score 1 - |a - b| / 2 is the sum of min(a, b) over shared words. */
static void accumulate(const percept_place_index *index, percept_words words, uint32_t *sums)
{
    for (int i = 0; i < words.count; i++) {
        const posting_list *list = &index->lists[words.words[i].word];
        uint16_t weight = index_pack(words.words[i], 0).weight;
        for (uint32_t k = 0; k < list->count; k++)
            sums[list->items[k].slot] += MIN(weight, list->items[k].weight);
    }
}

static int select_best(const percept_place_index *index, const uint32_t *sums, const percept_place_options *options,
                       index_hit *hits, int capacity)
{
    int count = 0;
    uint32_t end = index->slot_count;
    for (int recent = 0; end > 0 && recent < options->exclude_recent; end--)
        recent += !index->entries[end - 1].removed;
    for (uint32_t slot = 0; slot < end; slot++) {
        float score = MIN((float)sums[slot] / FULL_WEIGHT, 1);
        if (sums[slot] == 0 || (count == capacity && score <= hits[count - 1].score))
            continue;
        const index_entry *entry = &index->entries[slot];
        if (entry->removed ||
            (options->near && !(vec3_length(vec3_subtract(entry->pose.position, *options->near)) <= options->radius)))
            continue;
        int place = count < capacity ? count++ : capacity - 1;
        for (; place > 0 && hits[place - 1].score < score; place--)
            hits[place] = hits[place - 1];
        hits[place] = (index_hit){*entry, score};
    }
    return count;
}

percept_status index_search(percept_job *job, percept_place_index *index, percept_words words,
                            const percept_place_options *options, index_hit *hits, int *count)
{
    pthread_rwlock_rdlock(&index->lock);
    uint32_t *sums = job_zeroed(job, index->slot_count, sizeof *sums);
    if (sums) {
        accumulate(index, words, sums);
        *count = select_best(index, sums, options, hits, *count);
    }
    pthread_rwlock_unlock(&index->lock);
    job_release(job, sums);
    return sums ? PERCEPT_OK : job_failure(job);
}
