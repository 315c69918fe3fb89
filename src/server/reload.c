#include "server/reload.h"

#include "core/log.h"
#include "server/metrics.h"
#include "server/reload_socket.h"

#include <systemd/sd-daemon.h>

static void load(uv_work_t *work)
{
    model_reload *reload = work->data;
    if (server_load_models(&reload->server->config, &reload->fresh, &reload->problem) != PERCEPT_OK ||
        catalogue_check(reload->fresh, &reload->problem) != PERCEPT_OK) {
        catalogue_release(reload->fresh);
        reload->fresh = NULL;
    }
}

/* A default that is half copied, or gone, must not hand its robots to another model, or to none. */
static void check_defaults(model_reload *reload)
{
    const model_catalogue *old = reload->server->catalogue;
    for (const catalogue_entry *entry = old->entries; reload->fresh && entry < old->entries + old->count; entry++) {
        const catalogue_entry *successor;
        const char *task = entry->manifest.task;
        if (entry->model && entry->is_default &&
            (catalogue_find(reload->fresh, task, NULL, &successor, &reload->problem) != PERCEPT_OK ||
             (!successor->manifest.is_default &&
              catalogue_find(reload->fresh, task, entry->name, &successor, &reload->problem) != PERCEPT_OK))) {
            catalogue_release(reload->fresh);
            reload->fresh = NULL;
        }
    }
}

/* The client is left unaccepted until there is an outcome for it. */
static void on_asked(uv_poll_t *asked, int status, int events)
{
    model_reload *reload = asked->data;
    uv_poll_stop(asked);
    reload->owes_answer = true;
    reload_start(reload, asked->loop);
}

static void answer_client(model_reload *reload)
{
    reload_socket_answer(reload->listener, reload->fresh ? NULL : reload->problem.detail);
    reload->owes_answer = false;
    uv_poll_start(&reload->asked, UV_READABLE, on_asked);
}

static void take_over(uv_work_t *work, int status)
{
    model_reload *reload = work->data;
    server *owner = reload->server;
    check_defaults(reload);
    metrics_count_reload(owner->metrics, reload->fresh != NULL);
    if (reload->fresh) {
        catalogue_release(owner->catalogue);
        owner->catalogue = reload->fresh;
        log_line("reloaded the models");
    } else {
        log_at(LOG_ERR, "the reload failed, and the old models stay: %s", reload->problem.detail);
    }
    reload->is_running = false;
    if (owner->is_stopping)
        return;
    sd_notify(false, reload->fresh ? "READY=1\nSTATUS=Serving" : "READY=1\nSTATUS=Serving; the last reload failed");
    if (reload->is_wanted_again)
        reload_start(reload, work->loop); /* this one may have read the files before they changed */
    else if (reload->owes_answer)
        answer_client(reload);
}

void reload_start(model_reload *reload, uv_loop_t *loop)
{
    if ((reload->is_wanted_again = reload->is_running) || reload->server->is_stopping)
        return;
    sd_notify(false, "RELOADING=1");
    reload->is_running = true;
    reload->work.data = reload;
    uv_queue_work(loop, &reload->work, load, take_over);
}

void reload_listen(model_reload *reload, uv_loop_t *loop)
{
    if ((reload->listener = reload_socket_open()) < 0)
        return;
    uv_poll_init(loop, &reload->asked, reload->listener);
    uv_unref((uv_handle_t *)&reload->asked);
    reload->asked.data = reload;
    uv_poll_start(&reload->asked, UV_READABLE, on_asked);
}

void reload_stop_listening(model_reload *reload)
{
    if (reload->listener >= 0)
        uv_close((uv_handle_t *)&reload->asked, NULL);
    reload_socket_close(reload->listener);
}
