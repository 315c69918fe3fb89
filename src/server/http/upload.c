#include "server/http/upload.h"

#include "core/budget.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_JSON_BYTES = 65536, DISCARDED_LIMITS = 4 };

static percept_status grow(upload *body, size_t capacity, percept_error *error)
{
    /* Uploads leave half the budget free, or they could fill it with frames that none has room to decode. */
    TRY(budget_reserve(body->budget, capacity - body->capacity, budget_capacity(body->budget) / 2, error));
    char *bytes = realloc(body->bytes, capacity);
    if (!bytes) {
        budget_return(body->budget, capacity - body->capacity);
        return FAIL(error, PERCEPT_NO_MEMORY, "the system refused %zu bytes for the upload", capacity);
    }
    body->bytes = bytes;
    body->capacity = capacity;
    return PERCEPT_OK;
}

static percept_status too_large(const upload *body, percept_error *error)
{
    if (body->limit <= MAX_JSON_BYTES)
        return FAIL(error, PERCEPT_TOO_LARGE, "the body is over this route's limit of %zu bytes", body->limit);
    return FAIL(error, PERCEPT_TOO_LARGE, "the body is over the limit of %zu MiB; send less, or raise max-request-mib",
                body->limit / MEBIBYTE);
}

percept_status upload_start(upload *body, const request *req, const char *content_length, percept_error *error)
{
    body->budget = req->server->resources.budget;
    body->limit = req->route->files ? req->server->config.max_request_mib * MEBIBYTE : MAX_JSON_BYTES;
    unsigned long long announced = content_length ? strtoull(content_length, NULL, 10) : 0;
    if (announced > body->limit)
        return too_large(body, error);
    return announced > 0 ? grow(body, announced, error) : PERCEPT_OK;
}

static percept_status make_room(upload *body, size_t size, percept_error *error)
{
    if (size > body->limit - body->size)
        return too_large(body, error);
    size_t needed = body->size + size;
    return needed <= body->capacity ? PERCEPT_OK : grow(body, MIN(2 * needed, body->limit), error);
}

bool upload_append(upload *body, const char *bytes, size_t size, percept_error *error)
{
    if (body->discarded == 0 && make_room(body, size, error) == PERCEPT_OK) {
        memcpy(body->bytes + body->size, bytes, size);
        body->size += size;
        return true;
    }
    upload_clear(body);
    body->discarded += size;
    return body->discarded <= DISCARDED_LIMITS * MAX(body->limit, 16 * MEBIBYTE);
}

void upload_clear(upload *body)
{
    free(body->bytes);
    budget_return(body->budget, body->capacity);
    body->bytes = NULL;
    body->size = body->capacity = 0;
}
