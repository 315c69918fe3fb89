/* Tables are found by the digest of their document, which holds the mesh's own. So a replaced or deleted object needs
 * no telling: its tables are never asked for again, and age out. */
#include "store/resources/objects.h"

#include "core/digest.h"
#include "core/job.h"
#include "core/json.h"
#include "geometry/mesh/mesh_file.h"
#include "tasks/pose/bop_symmetries.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum { KEPT_OBJECTS = 24 }; /* of 2 to 5 MB each */

const char *const object_unit_names[] = {"m", "mm", "cm", "in", NULL};
const double object_unit_metres[] = {1, 0.001, 0.01, 0.0254};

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

percept_status object_from_packed(percept_job *job, const percept_file *packed, int unit, const cJSON *symmetries,
                                  percept_object **object)
{
    percept_mesh mesh;
    percept_symmetries declared = {0};
    if (symmetries)
        TRY(error_within("symmetries",
                         bop_symmetries_read(symmetries, object_unit_metres[unit], &declared, &job->error),
                         &job->error));
    TRY(mesh_unpack(job, packed, &mesh));
    return percept_object_create(job, &mesh, object_unit_metres[unit], &declared, object);
}

static percept_status make_again(percept_job *job, const state_document *stored, percept_object **object)
{
    cJSON *json;
    int unit;
    TRY(json_parse_object(stored->text, strlen(stored->text), &json, &job->error));
    percept_status status = json_choice(json, "unit", object_unit_names, &unit, &job->error);
    if (status == PERCEPT_OK)
        status = object_from_packed(job, &(percept_file){stored->attachment, .size = stored->attachment_size}, unit,
                                    json_field(json, "symmetries"), object);
    cJSON_Delete(json);
    return status;
}

percept_status object_borrow(object_cache *cache, state_store *state, percept_job *job, const char *name,
                             const percept_object **object)
{
    state_document stored;
    percept_object *made;
    TRY(state_get(state, OBJECT_KIND, name, &job->arena, &stored.text, &job->error));
    if ((*object = lend(cache, stored.text)))
        return PERCEPT_OK;
    TRY(state_get_whole(state, OBJECT_KIND, name, &job->arena, &stored, &job->error));
    TRY(make_again(job, &stored, &made));
    job_release(job, stored.attachment);
    if (!keep(cache, stored.text, strlen(stored.text), made, 1))
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for an object");
    *object = made;
    return PERCEPT_OK;
}
