/* The stored views as a recogniser needs them. Those that another model described are described again from their
 * photographs. Only the writing thread may store the outcome, so a cache keeps it until a view is next added. */
#ifndef STORE_RESOURCES_GALLERY_H
#define STORE_RESOURCES_GALLERY_H

#include "store/resources/views.h"

#include <percept/recognition.h>

typedef struct descriptor_cache descriptor_cache;

descriptor_cache *descriptor_cache_create(void);
void descriptor_cache_destroy(descriptor_cache *cache);

/* Gives every view in the list this recogniser's descriptor, and drops any that was deleted meanwhile. `renewed` gets
 * those whose stored descriptor is not that one. */
percept_status gallery_renew(descriptor_cache *cache, state_store *state, percept_job *job,
                             const percept_recogniser *recogniser, view_list *list, view_list *renewed);

/* All that view_add needs, but for `renewed`. */
percept_status gallery_prepare_view(percept_job *job, const percept_recogniser *recogniser, const char *object,
                                    const percept_cutout *cutout, view_addition *addition);

#endif
