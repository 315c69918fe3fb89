/* A body too large for memory, on its way to a scratch file. The loop gathers a piece, libuv's thread pool
 * writes it, and the connection waits meanwhile, so the disk sets the pace and the loop never waits on it. */
#ifndef SERVER_HTTP_SPOOL_H
#define SERVER_HTTP_SPOOL_H

#include "server/http/upload.h"

#include <limits.h>
#include <uv.h>

typedef struct body_spool body_spool;

/* `content_length` is NULL when the size is not known in advance. */
percept_status spool_start(request *req, upload_list *rivals, const char *content_length, body_spool **spool);

/* Takes as much as fits, and says how much. After a failure it discards all it is given. */
size_t spool_append(body_spool *spool, const char *bytes, size_t size);

/* Whether so much has been discarded that the connection should be dropped. */
bool spool_is_hopeless(const body_spool *spool);

/* Must come before another thread has the spool. Accepts NULL. */
void spool_end_piece(body_spool *spool);

/* Writes what has been gathered, and then calls `done` on the loop thread. */
void spool_write_behind(body_spool *spool, uv_loop_t *loop, void (*done)(request *req));

/* On a worker: writes the rest, and gives the file's path or the first failure. */
percept_status spool_finish(body_spool *spool, const char **path);

/* Deletes the file, if it is still there, off the loop thread. Accepts NULL. */
void spool_discard(body_spool *spool, uv_loop_t *loop);

#endif
