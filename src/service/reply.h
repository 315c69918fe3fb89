#ifndef SERVICE_REPLY_H
#define SERVICE_REPLY_H

#include "core/json_write.h"
#include "service/request.h"

#define SQLITE_TYPE "application/vnd.sqlite3"

/* Takes over `json`, which may be NULL. */
percept_status reply_json(request *req, unsigned status, cJSON *json);
percept_status reply_bytes(request *req, const char *type, const void *bytes, size_t size);
/* Sends the file if `written`, the outcome of making it, is success. Either way its name goes at once. */
percept_status reply_scratch_file(request *req, percept_status written, const char *path, const char *type);
percept_status reply_empty(request *req);
/* A 202, for a result that is on its way. */
percept_status reply_pending(request *req, const char *id, const char *task);
/* Lets go of the body or the file. */
void reply_clear(reply *answer);
/* Ends with a line break, for whoever reads it in a terminal. Gives an empty body when out of memory. */
reply reply_printed(unsigned status, const char *type, cJSON *json);

/* The text belongs to the job. */
percept_status reply_base64(percept_job *job, const percept_file *file, const char **text);

/* Deletes what is left of `from`. */
void json_move_fields(cJSON *from, cJSON *to);

#endif
