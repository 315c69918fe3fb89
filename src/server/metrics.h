/* Counters and histograms, and their text for Prometheus. Only the loop thread touches them. */
#ifndef SERVER_METRICS_H
#define SERVER_METRICS_H

#include "server/server.h"

#include <stdio.h>

typedef struct server_metrics server_metrics;

/* free() destroys them. */
server_metrics *metrics_create(void);

/* `served` is NULL where no route matched. */
void metrics_count_request(server_metrics *metrics, const route *served, unsigned status);
void metrics_count_refusal(server_metrics *metrics, percept_status code);
void metrics_count_reload(server_metrics *metrics, bool succeeded);

/* For a request that a task's queue has answered. */
void metrics_time_stages(server_metrics *metrics, const request *req);

void metrics_print(const server *owner, FILE *text);

#endif
