#include "server/http/viewers.h"

#include "core/common.h"
#include "server/http/connection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_BYTES = 32768, MIN_WAKE_MS = 50, HEARTBEAT_MS = 10000 };

struct event_viewer {
    LIST_ENTRY(event_viewer) link;
    viewer_set *set;
    struct MHD_Connection *connection;
    history_cursor cursor;
    char *batch; /* whole events, of which `sent` bytes have gone */
    size_t size, sent;
    double written_ms;
    bool is_waiting, has_left;
};

static bool append_event(void *context, const char *id, const kept_result *result)
{
    FILE *batch = context;
    if (ftell(batch) >= BATCH_BYTES)
        return false;
    /* A client's JSON is kept as it came. Its line breaks are only white space there, but here would end the event. */
    fprintf(batch, "id: %s\ndata: ", id);
    for (const char *rest = result->json; *rest; rest += strspn(rest, "\r\n")) {
        size_t length = strcspn(rest, "\r\n");
        fwrite(rest, 1, length, batch);
        rest += length;
    }
    return fputs("\n\n", batch) >= 0;
}

static bool refuse_event(void *context, const char *id, const kept_result *result)
{
    return false;
}

static bool fill_batch(event_viewer *viewer)
{
    free(viewer->batch);
    viewer->batch = NULL;
    viewer->size = viewer->sent = 0;
    FILE *batch = open_memstream(&viewer->batch, &viewer->size);
    if (!batch)
        return false;
    history_read(viewer->set->history, &viewer->cursor, refuse_event, NULL);
    if (viewer->cursor.missed)
        fputs("event: missed\ndata: {}\n\n", batch);
    viewer->cursor.missed = false;
    history_read(viewer->set->history, &viewer->cursor, append_event, batch);
    /* A comment keeps proxies from timing the stream out, and sends the headers on at the start. */
    if (ftell(batch) == 0 && monotonic_ms() - viewer->written_ms > HEARTBEAT_MS)
        fputs(":\n\n", batch);
    bool is_whole = !ferror(batch);
    return fclose(batch) == 0 && is_whole;
}

static ssize_t send_some(void *context, uint64_t offset, char *buffer, size_t room)
{
    event_viewer *viewer = context;
    if (viewer->has_left || viewer->set->is_closing || (viewer->sent == viewer->size && !fill_batch(viewer)))
        return MHD_CONTENT_READER_END_OF_STREAM;
    size_t count = MIN(room, viewer->size - viewer->sent);
    memcpy(buffer, viewer->batch + viewer->sent, count);
    viewer->sent += count;
    if ((viewer->is_waiting = count == 0))
        MHD_suspend_connection(viewer->connection);
    else
        viewer->written_ms = monotonic_ms();
    return (ssize_t)count;
}

static void remove_viewer(void *context)
{
    event_viewer *viewer = context;
    LIST_REMOVE(viewer, link);
    viewer->set->count--;
    free(viewer->batch);
    free(viewer);
}

struct MHD_Response *viewers_add(viewer_set *set, struct MHD_Connection *connection, const history_cursor *cursor)
{
    event_viewer *viewer = malloc(sizeof *viewer);
    struct MHD_Response *response =
        viewer ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BATCH_BYTES, send_some, viewer, remove_viewer)
               : NULL;
    if (!response) {
        free(viewer);
        return NULL;
    }
    *viewer = (event_viewer){.set = set, connection, *cursor, .written_ms = -HEARTBEAT_MS};
    LIST_INSERT_HEAD(&set->all, viewer, link);
    set->count++;
    return response;
}

bool viewers_wake(viewer_set *set)
{
    double now = monotonic_ms();
    bool any = false;
    if (now - set->woken_ms < MIN_WAKE_MS && !set->is_closing)
        return false;
    event_viewer *viewer;
    LIST_FOREACH (viewer, &set->all, link) {
        if (viewer->is_waiting && (set->has_news || set->is_closing || now - viewer->written_ms > HEARTBEAT_MS ||
                                   (viewer->has_left = connection_has_left(viewer->connection)))) {
            viewer->is_waiting = false;
            MHD_resume_connection(viewer->connection);
            any = true;
        }
    }
    set->woken_ms = set->has_news ? now : set->woken_ms;
    set->has_news = false;
    return any;
}

void viewers_close(viewer_set *set)
{
    event_viewer *viewer;
    LIST_FOREACH (viewer, &set->all, link) {
        if (!viewer->is_waiting && !set->is_closing)
            connection_cut(viewer->connection); /* it may never read again */
    }
    set->is_closing = true;
    viewers_wake(set);
}
