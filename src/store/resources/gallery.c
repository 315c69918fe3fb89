#include "store/resources/gallery.h"

#include "core/digest.h"
#include "core/job.h"
#include "image/labels.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CACHED = 2 * MAX_VIEWS };

/* Keyed by the view's content and the recogniser's hash, so that a restore or a reload needs no telling. */
typedef struct {
    char key[DIGEST_SIZE];
    float descriptor[];
} cached_descriptor;

struct descriptor_cache {
    pthread_mutex_t lock;
    void *tree;
    int count;
};

descriptor_cache *descriptor_cache_create(void)
{
    descriptor_cache *cache = calloc(1, sizeof *cache);
    if (cache)
        pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void descriptor_cache_destroy(descriptor_cache *cache)
{
    if (!cache)
        return;
    tdestroy(cache->tree, free);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static int by_key(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool cache_read(descriptor_cache *cache, const char *key, float *descriptor, size_t length)
{
    pthread_mutex_lock(&cache->lock);
    cached_descriptor *const *found = tfind(key, &cache->tree, by_key);
    if (found)
        memcpy(descriptor, (*found)->descriptor, length * sizeof *descriptor);
    pthread_mutex_unlock(&cache->lock);
    return found != NULL;
}

/* Without the memory, the view is only described again. */
static void cache_keep(descriptor_cache *cache, const char *key, const float *descriptor, size_t length)
{
    cached_descriptor *added = malloc(sizeof *added + length * sizeof *descriptor);
    if (!added)
        return;
    memcpy(added->key, key, DIGEST_SIZE);
    memcpy(added->descriptor, descriptor, length * sizeof *descriptor);
    pthread_mutex_lock(&cache->lock);
    if (cache->count == MAX_CACHED) {
        tdestroy(cache->tree, free);
        cache->tree = NULL;
        cache->count = 0;
    }
    cached_descriptor *const *kept = tsearch(added, &cache->tree, by_key);
    if (kept && *kept == added)
        cache->count++;
    else
        free(added);
    pthread_mutex_unlock(&cache->lock); // NOLINT(clang-analyzer-unix.Malloc): the tree has it
}

static percept_status describe_again(state_store *state, percept_job *job, const percept_recogniser *recogniser,
                                     const stored_view *view, float *descriptor)
{
    percept_file png;
    percept_cutout cutout = {.length = view->length};
    const float *described;
    TRY(view_read_photograph(state, job, view, &png));
    percept_status status = percept_image_decode(job, &png, &cutout.image);
    status = status == PERCEPT_OK ? percept_mask_decode(job, &png, &cutout.mask) : status;
    status = status == PERCEPT_OK ? percept_describe_cutout(job, recogniser, &cutout, &described) : status;
    if (status == PERCEPT_BAD_FILE || status == PERCEPT_BAD_FRAME || status == PERCEPT_TOO_LARGE)
        return JOB_FAIL(job, PERCEPT_STORAGE, "a view is damaged; DELETE /v1/objects/%s/views/%" PRId64, view->object,
                        view->id);
    TRY(status);
    memcpy(descriptor, described, percept_recogniser_descriptor_length(recogniser) * sizeof *descriptor);
    const void *used[] = {described, cutout.mask.selected, cutout.image.rgb, png.bytes};
    for (size_t i = 0; i < COUNT_OF(used); i++)
        job_release(job, used[i]);
    return PERCEPT_OK;
}

static void digest_pair(const void *first, size_t first_size, const void *second, size_t second_size,
                        char digest[DIGEST_SIZE])
{
    digest_stream stream;
    digest_begin(&stream);
    digest_add(&stream, first, first_size);
    digest_add(&stream, second, second_size);
    digest_end(&stream, digest);
}

static percept_status renew(descriptor_cache *cache, state_store *state, percept_job *job,
                            const percept_recogniser *recogniser, stored_view *view)
{
    char key[DIGEST_SIZE];
    view->model_hash = percept_recogniser_hash(recogniser);
    view->descriptor_length = percept_recogniser_descriptor_length(recogniser);
    float *descriptor = job_alloc(job, view->descriptor_length, sizeof *descriptor);
    if (!(view->descriptor = descriptor))
        return job_failure(job);
    digest_pair(view->model_hash, strlen(view->model_hash), view->digest, strlen(view->digest), key);
    if (cache_read(cache, key, descriptor, view->descriptor_length))
        return PERCEPT_OK;
    TRY(describe_again(state, job, recogniser, view, descriptor));
    cache_keep(cache, key, descriptor, view->descriptor_length);
    return job_check(job);
}

percept_status gallery_renew(descriptor_cache *cache, state_store *state, percept_job *job,
                             const percept_recogniser *recogniser, view_list *list, view_list *renewed)
{
    if (!(*renewed = (view_list){.views = job_alloc(job, list->count, sizeof(stored_view))}).views)
        return job_failure(job);
    int kept = 0;
    for (int i = 0; i < list->count; i++) {
        stored_view view = list->views[i];
        if (strcmp(view.model_hash, percept_recogniser_hash(recogniser)) != 0 ||
            view.descriptor_length != percept_recogniser_descriptor_length(recogniser)) {
            percept_status status = renew(cache, state, job, recogniser, &view);
            if (status == PERCEPT_NOT_FOUND) {
                job->error = (percept_error){0};
                continue;
            }
            TRY(status);
            renewed->views[renewed->count++] = view;
        }
        list->views[kept++] = view;
    }
    list->count = kept;
    return PERCEPT_OK;
}

percept_status gallery_prepare_view(percept_job *job, const percept_recogniser *recogniser, const char *object,
                                    const percept_cutout *cutout, view_addition *addition)
{
    char *digest = job_alloc(job, DIGEST_SIZE, 1);
    if (!digest)
        return job_failure(job);
    stored_view *view = &addition->view;
    *view = (stored_view){.object = object,
                          .digest = digest,
                          .length = cutout->length,
                          .model_hash = percept_recogniser_hash(recogniser),
                          .descriptor_length = percept_recogniser_descriptor_length(recogniser)};
    TRY(masked_png_encode(job, &cutout->image, &cutout->mask, &addition->photograph));
    digest_pair(addition->photograph.bytes, addition->photograph.size, &view->length, sizeof view->length, digest);
    return percept_describe_cutout(job, recogniser, cutout, &view->descriptor);
}
