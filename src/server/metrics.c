#include "server/metrics.h"

#include "core/budget.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Labels come from tables, never from clients, so these hold every series that there can be. */
enum { MAX_COUNTERS = 1024, MAX_HISTOGRAMS = 160 };
#define STATUS_SLOT(constant, code, http) constant##_SLOT,
enum { PERCEPT_STATUSES(STATUS_SLOT) STATUS_COUNT };

static const double BOUNDS[] = {0.001, 0.0025, 0.005, 0.01, 0.015, 0.025, 0.05, 0.075,
                                0.1,   0.15,   0.25,  0.5,  1,     2.5,   10};

typedef struct {
    const route *served;
    unsigned status;
    uint64_t count;
} request_counter;

typedef struct {
    const char *task, *stage; /* the stage is NULL for the whole request */
    uint64_t within[COUNT_OF(BOUNDS)], count;
    double sum;
} histogram;

struct server_metrics {
    time_t started;
    request_counter requests[MAX_COUNTERS];
    histogram times[MAX_HISTOGRAMS];
    int request_count, time_count;
    uint64_t refusals[STATUS_COUNT], reloads[2];
};

server_metrics *metrics_create(void)
{
    server_metrics *metrics = calloc(1, sizeof *metrics);
    if (metrics)
        metrics->started = time(NULL);
    return metrics;
}

void metrics_count_request(server_metrics *metrics, const route *served, unsigned status)
{
    int i = 0;
    while (i < metrics->request_count &&
           (metrics->requests[i].served != served || metrics->requests[i].status != status))
        i++;
    if (i == MAX_COUNTERS)
        return;
    metrics->requests[i] = (request_counter){served, status, metrics->requests[i].count + 1};
    metrics->request_count = MAX(metrics->request_count, i + 1);
}

void metrics_count_refusal(server_metrics *metrics, percept_status code)
{
    metrics->refusals[code]++;
}

void metrics_count_reload(server_metrics *metrics, bool succeeded)
{
    metrics->reloads[succeeded]++;
}

static void observe(server_metrics *metrics, const char *task, const char *stage, double milliseconds)
{
    histogram *own = metrics->times, *end = own + metrics->time_count;
    while (own < end &&
           (own->task != task || (own->stage && stage ? strcmp(own->stage, stage) != 0 : own->stage != stage)))
        own++;
    if (own == metrics->times + MAX_HISTOGRAMS)
        return;
    metrics->time_count += own == end;
    own->task = task;
    own->stage = stage;
    own->count++;
    own->sum += milliseconds / 1000;
    for (size_t i = 0; i < COUNT_OF(BOUNDS); i++)
        own->within[i] += milliseconds / 1000 <= BOUNDS[i];
}

void metrics_time_stages(server_metrics *metrics, const request *req)
{
    const char *task = queue_names[req->route->queue];
    observe(metrics, task, NULL, monotonic_ms() - req->arrived_ms);
    for (int i = 0; i < req->job->stage_count; i++)
        observe(metrics, task, req->job->stages[i].name, req->job->stages[i].milliseconds);
}

static void introduce(FILE *text, const char *name, const char *type, const char *meaning)
{
    fprintf(text, "# HELP %s %s\n# TYPE %s %s\n", name, meaning, name, type);
}

static void print_gauge(FILE *text, const char *name, const char *meaning, double value)
{
    introduce(text, name, "gauge", meaning);
    fprintf(text, "%s %.15g\n", name, value);
}

static void print_histograms(const server_metrics *metrics, bool by_stage, FILE *text)
{
    const char *name = by_stage ? "perceptd_stage_duration_seconds" : "perceptd_request_duration_seconds";
    introduce(text, name, "histogram",
              by_stage ? "The stages of answered frames." : "Answered frames, from their first byte.");
    for (const histogram *own = metrics->times; own < metrics->times + metrics->time_count; own++) {
        if (!own->stage == by_stage)
            continue;
        char labels[96];
        snprintf(labels, sizeof labels, by_stage ? "task=\"%s\",stage=\"%s\"" : "task=\"%s\"", own->task, own->stage);
        for (size_t i = 0; i < COUNT_OF(BOUNDS); i++)
            fprintf(text, "%s_bucket{%s,le=\"%g\"} %" PRIu64 "\n", name, labels, BOUNDS[i], own->within[i]);
        fprintf(text, "%s_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n", name, labels, own->count);
        fprintf(text, "%s_sum{%s} %.6f\n%s_count{%s} %" PRIu64 "\n", name, labels, own->sum, name, labels, own->count);
    }
}

static void print_counters(const server_metrics *metrics, FILE *text)
{
    introduce(text, "perceptd_requests_total", "counter", "Requests. A status of 0 is one that broke off.");
    for (const request_counter *own = metrics->requests; own < metrics->requests + metrics->request_count; own++)
        fprintf(text, "perceptd_requests_total{method=\"%s\",route=\"%s\",status=\"%u\"} %" PRIu64 "\n",
                own->served ? own->served->method : "other", own->served ? own->served->path : "other", own->status,
                own->count);
    introduce(text, "perceptd_refusals_total", "counter",
              "Requests that were refused or failed, by the problem's code.");
    for (int code = PERCEPT_OK + 1; code < STATUS_COUNT; code++)
        fprintf(text, "perceptd_refusals_total{code=\"%s\"} %" PRIu64 "\n", percept_status_code(code),
                metrics->refusals[code]);
    introduce(text, "perceptd_reloads_total", "counter", "Reloads of the models.");
    for (int ok = 0; ok < 2; ok++)
        fprintf(text, "perceptd_reloads_total{outcome=\"%s\"} %" PRIu64 "\n", ok ? "ok" : "failed",
                metrics->reloads[ok]);
}

static void print_queues(work_queues *queues, FILE *text)
{
    queue_load loads[QUEUE_COUNT];
    queues_count(queues, loads);
    introduce(text, "perceptd_queue_depth", "gauge", "Requests that wait for a worker.");
    for (int id = QUEUE_WRITE; id < QUEUE_COUNT; id++)
        fprintf(text, "perceptd_queue_depth{lane=\"%s\"} %d\n", queue_names[id], loads[id].waiting);
    introduce(text, "perceptd_requests_in_progress", "gauge", "Requests that a worker has.");
    for (int id = QUEUE_WRITE; id < QUEUE_COUNT; id++)
        fprintf(text, "perceptd_requests_in_progress{lane=\"%s\"} %d\n", queue_names[id], loads[id].working);
}

void metrics_print(const server *owner, FILE *text)
{
    const model_catalogue *catalogue = owner->catalogue;
    size_t resident = 0;
    uv_resident_set_memory(&resident);
    print_counters(owner->metrics, text);
    print_queues(owner->queues, text);
    print_histograms(owner->metrics, false, text);
    print_histograms(owner->metrics, true, text);
    introduce(text, "perceptd_model_loaded", "gauge",
              "1 for a model that serves, and 0 for one that is damaged or not pulled.");
    for (const catalogue_entry *entry = catalogue->entries; entry < catalogue->entries + catalogue->count; entry++)
        fprintf(text, "perceptd_model_loaded{model=\"%s\"} %d\n", entry->name, entry->model != NULL);
    print_gauge(text, "perceptd_budget_used_bytes", "Memory that requests hold.",
                (double)budget_used(owner->resources.budget));
    print_gauge(text, "perceptd_budget_limit_bytes", "Memory that they may hold.",
                (double)budget_capacity(owner->resources.budget));
    print_gauge(text, "perceptd_history_bytes", "Memory that recent results hold.",
                (double)history_bytes(owner->history));
    print_gauge(text, "perceptd_viewers", "Clients on the event stream.", owner->viewers.count);
    print_gauge(text, "process_resident_memory_bytes", "Resident memory.", (double)resident);
    print_gauge(text, "process_start_time_seconds", "When the daemon started, since 1970.",
                (double)owner->metrics->started);
    introduce(text, "process_cpu_seconds_total", "counter", "Processor time.");
    fprintf(text, "process_cpu_seconds_total %.3f\n", (double)clock() / CLOCKS_PER_SEC);
}
