/* Stored objects. state.db keeps each one's mesh and document, and memory the search tables of those used lately. */
#ifndef STORE_RESOURCES_OBJECTS_H
#define STORE_RESOURCES_OBJECTS_H

#include "store/resources/object_record.h"

typedef struct object_cache object_cache;

object_cache *object_cache_create(void);
void object_cache_destroy(object_cache *cache);

/* Keeps the tables made for this document, and takes them over even if it cannot. */
void object_cache_offer(object_cache *cache, const char *document, size_t size, percept_object *object);

/* Lends the named object as it is stored now, making its tables again if need be. Give it back when done. */
percept_status object_borrow(object_cache *cache, state_store *state, percept_job *job, const char *name,
                             const percept_object **object);
void object_return(object_cache *cache, const percept_object *object);

#endif
