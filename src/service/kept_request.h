/* What was asked of a task, in a form that can be asked again: JSON (the schema KeptRequest) and the posted parts. */
#ifndef SERVICE_KEPT_REQUEST_H
#define SERVICE_KEPT_REQUEST_H

#include "service/request.h"
#include "store/read_log.h"

/* The JSON belongs to the job, and the parts stay the request's. If memory is short, it is all zero. */
kept_request kept_request_make(const request *req, const read_log *reads);

/* A list of the JSON whose items each have text under `name` and under `key`. */
percept_status kept_request_list(percept_job *job, const cJSON *json, const char *list, const char *key,
                                 const cJSON **first);

static inline const char *kept_text(const cJSON *item, const char *key)
{
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(item, key));
}

/* Decodes one of the posted frames again, with the camera as it then was. `req` lends its job. */
percept_status kept_request_frame(const request *req, const kept_request *kept, int view, percept_frame *frame);

#endif
