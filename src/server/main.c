/* perceptd: starts each part in turn, runs the loop, and stops them in the opposite order. */
#include "core/arguments.h"
#include "core/log.h"
#include "server/history.h"
#include "server/http.h"
#include "server/reply.h"

#include <stdlib.h>
#include <sys/resource.h>

enum { EXIT_BAD_SETTINGS = 2 };

static void on_signal(uv_signal_t *handle, int number)
{
    http_server *http = handle->data;
    bool insisting = http->stop_by_ms > 0;
    log_line(insisting ? "stopping now" : "stopping once the accepted requests are answered");
    http_stop(http, insisting ? 0 : http->server->config.shutdown_grace_s);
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

static percept_status serve(server *self, percept_error *error)
{
    static const int stop_signals[] = {SIGTERM, SIGINT};
    uv_signal_t watchers[COUNT_OF(stop_signals)];
    http_server http = {0};
    uv_loop_t loop;
    if (uv_loop_init(&loop) != 0)
        return FAIL(error, PERCEPT_INTERNAL, "cannot create the event loop");
    percept_status status = http_start(&http, self, &loop, error);
    if (status == PERCEPT_OK) {
        for (size_t i = 0; i < COUNT_OF(watchers); i++) {
            uv_signal_init(&loop, &watchers[i]);
            watchers[i].data = &http;
            uv_signal_start(&watchers[i], on_signal, stop_signals[i]);
            uv_unref((uv_handle_t *)&watchers[i]);
        }
        log_line("listening on %s with %d threads and %s kernels", http.url, self->config.threads,
                 nn_kernels_named(nn_kernel_names[self->config.kernels])->name);
        uv_run(&loop, UV_RUN_DEFAULT);
        for (size_t i = 0; i < COUNT_OF(watchers); i++)
            uv_close((uv_handle_t *)&watchers[i], NULL);
    }
    uv_run(&loop, UV_RUN_DEFAULT); /* lets the handles finish closing */
    uv_loop_close(&loop);
    return status;
}

static percept_status start_and_serve(server *self, percept_error *error)
{
    const server_config *config = &self->config;
    tune_process();
    TRY(state_open(config->state_dir, &self->state, error));
    TRY(shelf_open(config->state_dir, &self->maps, error));
    self->resources = (percept_resources){percept_pool_create(config->threads),
                                          percept_budget_create(config->memory_budget_mib * MEBIBYTE),
                                          (size_t)(config->max_megapixels * 1e6)};
    self->history = history_create(config->history_mib * MEBIBYTE);
    self->objects = object_cache_create();
    if (!self->objects || !self->resources.pool || !self->resources.budget || !self->history)
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory or threads at start");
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
    if (catalogue_load(&self->config, &self->catalogue, error) != PERCEPT_OK)
        return EXIT_BAD_SETTINGS;
    if (!self->config.check_only)
        return start_and_serve(self, error) == PERCEPT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
    if (catalogue_check(&self->catalogue, error) != PERCEPT_OK)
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
    json_watch_allocations();
    static server self;
    percept_error error = {0};
    int status = run(&self, argc, argv, &error);
    if (status != EXIT_SUCCESS)
        log_line("%s", error.detail);
    object_cache_destroy(self.objects);
    history_destroy(self.history);
    percept_budget_destroy(self.resources.budget);
    percept_pool_destroy(self.resources.pool);
    shelf_close(self.maps);
    state_close(self.state);
    catalogue_clear(&self.catalogue);
    config_clear(&self.config);
    return status;
}
