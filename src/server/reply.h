/* Building replies. cJSON drops an item in silence when memory runs out, so allocation failures are noted
 * by thread, and reply_json refuses to send a document that might have a hole in it. */
#ifndef SERVER_REPLY_H
#define SERVER_REPLY_H

#include "server/request.h"

/* Once, before any thread uses cJSON. */
void reply_init(void);
/* On the thread that builds the reply, before it starts. */
void reply_begin(void);

/* Takes over `json`, which may be NULL. */
percept_status reply_json(request *req, unsigned status, cJSON *json);
percept_status reply_bytes(request *req, const char *type, const void *bytes, size_t size);
percept_status reply_empty(request *req);
/* Lets go of the body or the file. */
void reply_clear(reply *answer);
/* An RFC 9457 problem document. */
void reply_problem(reply *answer, const percept_error *error);

/* The text belongs to the job. */
percept_status reply_base64(percept_job *job, const percept_file *file, const char **text);

/* These add to an object or, with a NULL key, to an array. Numbers are rounded to `decimals`. */
cJSON *json_add(cJSON *parent, const char *key, cJSON *item);
void json_add_rounded(cJSON *parent, const char *key, double value, int decimals);
void json_add_numbers(cJSON *parent, const char *key, const double *values, int count, int decimals);
void json_add_point(cJSON *parent, const char *key, percept_vector point);
/* u, v, width, height */
void json_add_box(cJSON *parent, const char *key, percept_box box);
/* Adds `position` and `orientation`. */
void json_add_pose(cJSON *object, const percept_pose *pose, int decimals);

enum { PIXEL_DECIMALS = 2, SCORE_DECIMALS = 4, METRIC_DECIMALS = 6, STORED_DECIMALS = 12 };

#endif
