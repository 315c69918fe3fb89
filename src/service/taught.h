/* The stored views at work in a request. */
#ifndef SERVICE_TAUGHT_H
#define SERVICE_TAUGHT_H

#include "service/request.h"

percept_status taught_find_recogniser(request *req, const percept_recogniser **recogniser);

/* Names the segments of an instance segmenter. Unless `object` is NULL, only that one's are kept, and it must have
 * views. Nothing is computed while no view is stored. */
percept_status taught_name_segments(request *req, const percept_frame *frame, const char *object,
                                    percept_segments *found);

/* Whether the stored object that an option names has views and no mesh. */
percept_status taught_has_only_views(request *req, const char *object, bool *has_only_views);

/* Narrows the frame's mask to the object's segments. `*missed` is set when nothing is left. */
percept_status taught_narrow_to_object(request *req, const char *object, percept_frame *frame, bool *missed);

#endif
