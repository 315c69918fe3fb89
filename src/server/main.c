/* perceptd: starts each part in turn, runs the loop, and stops them in the opposite order. */
#include "core/arguments.h"
#include "core/json_write.h"
#include "core/log.h"
#include "nn/nn.h"
#include "server/http/http.h"
#include "server/metrics.h"
#include "server/refusals.h"
#include "server/reload.h"
#include "server/reload_socket.h"
#include "server/routes/routes.h"
#include "server/watchdog.h"

#include <cblas.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

enum { EXIT_BAD_SETTINGS = 2 };

typedef struct {
    http_server http;
    model_reload reload;
} signal_targets;

static void on_signal(uv_signal_t *handle, int number)
{
    signal_targets *targets = handle->data;
    server *self = targets->http.server;
    if (number == SIGHUP) {
        reload_start(&targets->reload, handle->loop);
        return;
    }
    log_line(self->is_stopping ? "stopping now" : "stopping once the accepted requests are answered");
    sd_notify(false, "STOPPING=1");
    http_stop(&targets->http, self->is_stopping ? 0 : self->config.shutdown_grace_s);
    self->is_stopping = true;
}

static void tune_process(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size then fails the write, not the daemon */
    arena_keep_freed_memory();
    /* The usual soft limit of 1024 exists for select(), which nothing here calls. */
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
}

static void announce(const http_server *http)
{
    const server_config *config = &http->server->config;
    char urls[MAX_LISTENERS * sizeof(listener)] = "", *end = urls;
    for (int i = 0; i < http->listeners.count; i++)
        end = stpcpy(stpcpy(end, i ? " and " : ""), http->listeners.all[i].url);
    log_line("listening on %s with %d threads and %s kernels", urls, config->threads,
             nn_kernels_named(nn_kernel_names[config->kernels])->name);
    sd_notify(false, "READY=1\nSTATUS=Serving");
}

static percept_status serve(server *self, percept_error *error)
{
    static const int signals[] = {SIGTERM, SIGINT, SIGHUP};
    uv_signal_t watchers[COUNT_OF(signals)];
    uv_timer_t watchdog;
    signal_targets targets = {.reload.server = self};
    uv_loop_t loop;
    if (uv_loop_init(&loop) != 0)
        return FAIL(error, PERCEPT_INTERNAL, "cannot create the event loop");
    percept_status status = http_start(&targets.http, self, &loop, error);
    if (status == PERCEPT_OK) {
        for (size_t i = 0; i < COUNT_OF(watchers); i++) {
            uv_signal_init(&loop, &watchers[i]);
            watchers[i].data = &targets;
            uv_signal_start(&watchers[i], on_signal, signals[i]);
            uv_unref((uv_handle_t *)&watchers[i]);
        }
        watchdog_start(&watchdog, self, &loop);
        reload_listen(&targets.reload, &loop);
        announce(&targets.http);
        uv_run(&loop, UV_RUN_DEFAULT);
        reload_stop_listening(&targets.reload);
        uv_close((uv_handle_t *)&watchdog, NULL);
        for (size_t i = 0; i < COUNT_OF(watchers); i++) {
            uv_close((uv_handle_t *)&watchers[i], NULL);
            signal(signals[i], SIG_IGN); /* only the closing of files is left */
        }
    }
    uv_run(&loop, UV_RUN_DEFAULT); /* lets the handles finish closing */
    uv_loop_close(&loop);
    return status;
}

static percept_status start_and_serve(server *self, percept_error *error)
{
    const server_config *config = &self->config;
    tune_process();
    TRY(router_start(self, error));
    TRY(state_open(config->state_dir, &self->state, error));
    TRY(registry_open(state_folder_of(self->state), &self->maps, error));
    self->resources = (percept_resources){percept_pool_create(config->threads),
                                          percept_budget_create(config->memory_budget_mib * MEBIBYTE),
                                          (size_t)(config->max_megapixels * 1e6)};
    self->viewers.history = self->history =
        history_create(config->history_mib * MEBIBYTE, config->frames_mib * MEBIBYTE, config->node);
    self->refusals = history_create(REFUSAL_HISTORY_BYTES, 0, config->node);
    self->metrics = metrics_create();
    self->objects = object_cache_create();
    self->descriptors = descriptor_cache_create();
    if (!self->objects || !self->descriptors || !self->resources.pool || !self->resources.budget || !self->history ||
        !self->refusals || !self->metrics)
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory or threads at start");
    arena_warm_up(self->resources.budget);
    return serve(self, error);
}

static int run(server *self, int argc, char **argv, percept_error *error)
{
    if (config_load(argc, argv, &self->config, error) != PERCEPT_OK)
        return EXIT_BAD_SETTINGS;
    if (self->config.show_version) {
        puts("perceptd " PACKAGE_VERSION);
        return EXIT_SUCCESS;
    }
    if (self->config.reload_pid)
        return reload_socket_ask(self->config.reload_pid, error) == PERCEPT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
    if (http_check_tls(&self->config, error) != PERCEPT_OK ||
        server_load_models(&self->config, &self->catalogue, error) != PERCEPT_OK)
        return EXIT_BAD_SETTINGS;
    if (!self->config.check_only)
        return start_and_serve(self, error) == PERCEPT_OK ? EXIT_SUCCESS
               : error->status == PERCEPT_BAD_OPTION      ? EXIT_BAD_SETTINGS
                                                          : EXIT_FAILURE;
    if (catalogue_check(self->catalogue, error) != PERCEPT_OK)
        return EXIT_BAD_SETTINGS;
    puts("the settings and models are sound");
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (arguments_ask_for_help(argc, argv)) {
        config_print_help();
        return EXIT_SUCCESS;
    }
    signal(SIGHUP, SIG_IGN); /* until there are models to reload */
    json_watch_allocations();
    nn_forbid_telemetry();
    openblas_set_num_threads(1); /* its own threads would spin beside the workers */
    static server self;
    percept_error error = {0};
    int status = run(&self, argc, argv, &error);
    if (status != EXIT_SUCCESS)
        log_at(LOG_ERR, "%s", error.detail);
    object_cache_destroy(self.objects);
    descriptor_cache_destroy(self.descriptors);
    free(self.metrics);
    history_destroy(self.refusals);
    history_destroy(self.history);
    percept_budget_destroy(self.resources.budget);
    percept_pool_destroy(self.resources.pool);
    registry_close(self.maps);
    state_close(self.state);
    catalogue_release(self.catalogue);
    config_clear(&self.config);
    return status;
}
