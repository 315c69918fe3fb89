/* The inverted index: for each word, the keyframes that have it. */
#ifndef TASKS_PLACE_INDEX_H
#define TASKS_PLACE_INDEX_H

#include "tasks/place/vocabulary.h"

/* What the index knows of a keyframe. */
typedef struct {
    int64_t id;
    percept_pose pose;   /* NaN where it is not known */
    uint64_t label_hash; /* 0 if there is no label */
    bool removed;
} index_entry;

typedef struct {
    index_entry keyframe;
    float score;
} index_hit;

const percept_vocabulary *index_vocabulary(const percept_place_index *index);

/* The best `*count` keyframes by L1 score, best first, among those that the options allow and that share a word. */
percept_status index_search(percept_job *job, percept_place_index *index, percept_words words,
                            const percept_place_options *options, index_hit *hits, int *count);

/* The ids of up to `count` keyframes before this one, or after it for a direction of 1, nearest first. */
int index_neighbours(percept_place_index *index, int64_t id, int direction, int count, int64_t *ids);

/* The ids of up to `count` keyframes, spread evenly from the oldest to the newest. In a large map, they change only now
 * and then as it grows. */
int index_sample(percept_place_index *index, int count, int64_t *ids);

/* A cache of what was made from a few keyframes, which is always of one size. Recalling is false for another id than
 * the slot's, and memorising does nothing if there is no memory for it. */
enum { INDEX_CACHE_SLOTS = 8 };
bool index_recall(percept_place_index *index, int slot, int64_t id, void *bytes, size_t size);
void index_memorise(percept_place_index *index, int slot, int64_t id, const void *bytes, size_t size);

/* Makes room for `count` keyframes that each have these words at most, so that adding them cannot fail. */
percept_status index_reserve(percept_place_index *index, percept_words words, uint32_t count, percept_error *error);

/* For loading an index that was stored by word. Keyframes are added with no words, and then get their postings. */
typedef struct {
    uint32_t word;
    uint16_t offset; /* of the keyframe's id from the segment's first */
    uint16_t weight; /* in 65535ths */
} packed_posting;

enum { INDEX_SEGMENT_IDS = 1024 };

packed_posting index_pack(percept_word word, int64_t id);

/* Postings of keyframes that the index does not hold are passed over. The bytes need no alignment. */
percept_status index_add_segment(percept_place_index *index, int64_t segment, const void *postings, size_t count,
                                 percept_error *error);

#endif
