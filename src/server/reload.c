#include "server/reload.h"

#include "core/log.h"
#include "server/metrics.h"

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
        reload_start(reload, work->loop);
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
