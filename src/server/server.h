/* What the daemon's parts share. main.c starts and stops them in order. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "server/config.h"
#include "server/http/viewers.h"
#include "service/queues.h"

enum { MAX_ROUTES = 160 };

typedef struct server {
    server_config config;
    percept_resources resources;
    model_catalogue *catalogue; /* for the loop thread; a request has its own reference */
    state_store *state;
    object_cache *objects;
    descriptor_cache *descriptors;
    map_registry *maps;
    result_history *history, *refusals;
    viewer_set viewers;
    struct server_metrics *metrics;
    work_queues *queues;
    route routes[MAX_ROUTES + 1]; /* router.c makes them; a NULL method ends them */
    bool is_stopping;
} server;

static inline percept_status server_load_models(const server_config *config, model_catalogue **catalogue,
                                                percept_error *error)
{
    return catalogue_load(service_tasks, config->models, config->default_models, nn_kernel_names[config->kernels],
                          catalogue, error);
}

#endif
