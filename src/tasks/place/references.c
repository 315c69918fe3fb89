/* Chooses the reference keyframes, and learns from them what a query shows that is static. */
#include "tasks/place/search.h"

_Static_assert((int)REFERENCES <= (int)INDEX_CACHE_SLOTS, "each reference has a slot");

/* Decoding a thumbnail takes longer than all that is done with it, so the index keeps what the last query made of it.
 * `found` is false for a keyframe with no picture. */
static percept_status read_detail(place_search *search, int slot, int64_t id, stored_detail *detail, bool *found)
{
    if ((*found = index_recall(search->index, slot, id, detail, sizeof *detail)))
        return PERCEPT_OK;
    percept_image picture;
    TRY(search_read_picture(search, id, &picture));
    if (!(*found = picture.rgb != NULL))
        return PERCEPT_OK;
    TRY(detail_store(search->job, search->kernels, &picture, detail));
    job_release(search->job, picture.rgb);
    index_memorise(search->index, slot, id, detail, sizeof *detail);
    return PERCEPT_OK;
}

percept_status search_choose_references(place_search *search, reference_set *chosen)
{
    percept_job *job = search->job;
    const percept_vocabulary *vocabulary = index_vocabulary(search->index);
    size_t bytes = percept_vocabulary_descriptor_bytes(vocabulary);
    stored_detail *details = job_alloc(job, REFERENCES, sizeof *details);
    if (!details || !(chosen->descriptors = job_alloc(job, REFERENCES, bytes)))
        return job_failure(job);
    int64_t ids[2 * REFERENCES];
    int count = index_sample(search->index, COUNT_OF(ids), ids), evens = (count + 1) / 2;
    for (int i = 0; i < count && chosen->count < REFERENCES; i++) {
        int64_t id = ids[i < evens ? 2 * i : 2 * (i - evens) + 1]; /* the odd ones are the reserve */
        uint8_t *descriptors = chosen->descriptors + chosen->count * bytes;
        bool is_new;
        TRY(search_fetch(search, id, descriptors, &is_new));
        for (int k = 0; k < chosen->count && is_new; k++)
            is_new = !views_are_alike(vocabulary, descriptors, chosen->descriptors + k * bytes);
        if (is_new)
            TRY(read_detail(search, chosen->count, id, &details[chosen->count], &is_new));
        chosen->count += is_new;
    }
    TRY(find_static_blocks(job, search->kernels, &search->options->frame->image, &search->grey, &search->options->mask,
                           details, chosen->count, &search->blocks));
    job_release(job, details);
    return PERCEPT_OK;
}
