/* Tables are found by the digest of their document, which holds the mesh's own. So a replaced or deleted object needs
 * no telling: its tables are never asked for again, and age out. */
#include "store/resources/objects.h"

#include "core/digest.h"
#include "core/job.h"
#include "tasks/pose/object.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum { KEPT_OBJECTS = 24 }; /* of 2 to 5 MB each */

typedef struct entry {
    TAILQ_ENTRY(entry) link;
    char digest[DIGEST_SIZE];
    percept_object *object;
    int borrowers;
} entry;

struct object_cache {
    pthread_mutex_t lock;
    TAILQ_HEAD(, entry) entries; /* least recently used first */
    int count;
};

object_cache *object_cache_create(void)
{
    object_cache *cache = calloc(1, sizeof *cache);
    if (cache) {
        pthread_mutex_init(&cache->lock, NULL);
        TAILQ_INIT(&cache->entries);
    }
    return cache;
}

static void trim(object_cache *cache, int most)
{
    for (entry *item = TAILQ_FIRST(&cache->entries), *next; item && cache->count > most; item = next) {
        next = TAILQ_NEXT(item, link);
        if (item->borrowers > 0)
            continue;
        TAILQ_REMOVE(&cache->entries, item, link);
        cache->count--;
        percept_object_destroy(item->object);
        free(item);
    }
}

void object_cache_destroy(object_cache *cache)
{
    if (!cache)
        return;
    trim(cache, 0);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static bool keep(object_cache *cache, const char *document, size_t size, percept_object *object, int borrowers)
{
    entry *added = malloc(sizeof *added);
    if (!added) {
        percept_object_destroy(object);
        return false;
    }
    *added = (entry){.object = object, .borrowers = borrowers};
    digest_bytes(document, size, added->digest);
    pthread_mutex_lock(&cache->lock);
    TAILQ_INSERT_TAIL(&cache->entries, added, link);
    cache->count++;
    trim(cache, KEPT_OBJECTS);
    pthread_mutex_unlock(&cache->lock);
    return true;
}

void object_cache_offer(object_cache *cache, const char *document, size_t size, percept_object *object)
{
    keep(cache, document, size, object, 0);
}

static const percept_object *lend(object_cache *cache, const char *document)
{
    char digest[DIGEST_SIZE];
    digest_bytes(document, strlen(document), digest);
    pthread_mutex_lock(&cache->lock);
    entry *found = TAILQ_FIRST(&cache->entries);
    while (found && strcmp(found->digest, digest) != 0)
        found = TAILQ_NEXT(found, link);
    if (found) {
        found->borrowers++;
        TAILQ_REMOVE(&cache->entries, found, link);
        TAILQ_INSERT_TAIL(&cache->entries, found, link);
    }
    pthread_mutex_unlock(&cache->lock);
    return found ? found->object : NULL;
}

void object_return(object_cache *cache, const percept_object *object)
{
    entry *item;
    pthread_mutex_lock(&cache->lock);
    TAILQ_FOREACH (item, &cache->entries, link)
        item->borrowers -= item->object == object;
    trim(cache, KEPT_OBJECTS);
    pthread_mutex_unlock(&cache->lock);
}

percept_status object_borrow(object_cache *cache, state_store *state, percept_job *job, const char *name,
                             const percept_object **object)
{
    state_document stored;
    stored_mesh found;
    percept_object *made;
    TRY(state_get(state, OBJECT_KIND, name, &job->arena, &stored.text, &job->error));
    if ((*object = lend(cache, stored.text)))
        return PERCEPT_OK;
    TRY(state_get_whole(state, OBJECT_KIND, name, &job->arena, &stored, &job->error));
    TRY(object_record_read(job, &stored, &found));
    TRY(object_restore(job, &found.mesh, found.unit, &found.symmetries, &made));
    job_release(job, stored.attachment);
    if (!keep(cache, stored.text, strlen(stored.text), made, 1))
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for an object");
    *object = made;
    return PERCEPT_OK;
}
