/* Server-Sent Events. Each viewer reads the history at its own pace, so a slow one costs nothing and only misses
 * results. Everything here runs on the loop thread. */
#ifndef SERVER_HTTP_VIEWERS_H
#define SERVER_HTTP_VIEWERS_H

#include "service/history.h"

#include <microhttpd.h>
#include <sys/queue.h>

typedef struct event_viewer event_viewer;

/* Starts zeroed, but for the history. */
typedef struct {
    result_history *history;
    LIST_HEAD(, event_viewer) all;
    int count;
    double woken_ms;
    bool has_news, is_closing;
} viewer_set;

/* NULL if memory is short. The response owns the viewer. */
struct MHD_Response *viewers_add(viewer_set *set, struct MHD_Connection *connection, const history_cursor *cursor);

/* Resumes those with something to send, but not so often that many viewers would slow the work. True if any was. */
bool viewers_wake(viewer_set *set);

/* Ends every stream, once libmicrohttpd has run. */
void viewers_close(viewer_set *set);

#endif
