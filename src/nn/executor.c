/* Our own back end: a loaded model, its cache of plans, and the loop that runs one. */
#include "core/job.h"
#include "nn/back_end.h"
#include "nn/plan.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { CACHED_PLANS = 8 };

/* Under this many multiplications, handing work to another core costs more than it saves. */
enum { MIN_PART_COST = 100000 };

typedef struct {
    memory_arena arena;
    nn_plan plan;
    plan_key key;
    atomic_int holders; /* the cache, and each run */
} shared_plan;

typedef struct {
    nn_model common;
    nn_graph graph;
    pthread_mutex_t lock;
    shared_plan *plans[CACHED_PLANS]; /* most recently used first */
} executor_model;

static void let_go(shared_plan *shared)
{
    if (shared && atomic_fetch_sub(&shared->holders, 1) == 1) {
        arena_clear(&shared->arena);
        free(shared);
    }
}

static bool is_blank(const float *channel, int64_t pixels, int64_t step)
{
    for (int64_t i = 0; i < pixels; i++) {
        if (channel[i * step] != 0)
            return false;
    }
    return true;
}

static plan_key key_of(const nn_graph *graph, nn_layout layout, const nn_array *inputs)
{
    plan_key key = {.layout = layout};
    memcpy(key.inputs, inputs, graph->input_count * sizeof *inputs);
    const nn_array *first = key.inputs;
    if (first->data && first->rank == 4 && first->dims[0] == 1) {
        int64_t channels = first->dims[1], pixels = first->dims[2] * first->dims[3];
        bool plain = layout == NN_PLAIN;
        for (int64_t c = channels - 1;
             c > 0 && is_blank(first->data + c * (plain ? pixels : 1), pixels, plain ? 1 : channels); c--)
            key.blank_channels++;
    }
    return key;
}

static bool serves(const shared_plan *shared, const plan_key *key)
{
    bool same = shared && shared->key.layout == key->layout && shared->key.blank_channels == key->blank_channels;
    for (int i = 0; same && i < NN_MAX_PORTS; i++) {
        const nn_array *own = &shared->key.inputs[i];
        same = own->rank == key->inputs[i].rank &&
               memcmp(own->dims, key->inputs[i].dims, own->rank * sizeof(int64_t)) == 0;
    }
    return same;
}

static shared_plan *new_plan(const nn_graph *graph, const plan_key *key, percept_error *error)
{
    shared_plan *shared = calloc(1, sizeof *shared);
    if (!shared) {
        error_set(error, PERCEPT_NO_MEMORY, "out of memory for a plan");
        return NULL;
    }
    shared->key = *key;
    shared->holders = 1;
    if (plan_make(graph, key, &shared->arena, &shared->plan, error) == PERCEPT_OK)
        return shared;
    let_go(shared);
    return NULL;
}

static shared_plan *hold_plan(executor_model *model, nn_layout layout, const nn_array *inputs, percept_error *error)
{
    plan_key key = key_of(&model->graph, layout, inputs);
    pthread_mutex_lock(&model->lock);
    int place = 0;
    while (place < CACHED_PLANS - 1 && !serves(model->plans[place], &key))
        place++;
    shared_plan *shared = model->plans[place];
    if (!serves(shared, &key) && (shared = new_plan(&model->graph, &key, error)))
        let_go(model->plans[place]);
    if (shared) {
        memmove(model->plans + 1, model->plans, place * sizeof(shared_plan *));
        model->plans[0] = shared;
        atomic_fetch_add(&shared->holders, 1);
    }
    pthread_mutex_unlock(&model->lock);
    return shared;
}

/* A model with fixed sizes is planned now, so that anything unsupported is refused at load. */
static percept_status plan_if_fixed(executor_model *model, percept_error *error)
{
    nn_array inputs[NN_MAX_PORTS] = {0};
    for (int i = 0; i < model->graph.input_count; i++) {
        const nn_port *port = &model->graph.inputs[i];
        if ((inputs[i].rank = port->rank) < 0)
            return PERCEPT_OK;
        for (int axis = 0; axis < port->rank; axis++) {
            if ((inputs[i].dims[axis] = port->dims[axis]) < 0)
                return PERCEPT_OK;
        }
    }
    shared_plan *shared = hold_plan(model, NN_PLAIN, inputs, error);
    let_go(shared);
    return shared ? PERCEPT_OK : failure(error);
}

typedef struct {
    const nn_plan *plan;
    float *ports[1 + 2 * NN_MAX_PORTS];
    float *working;
    nn_call call;
} plan_run;

static void *address(const plan_run *run, const nn_tensor *tensor)
{
    float *start = tensor->constant ? (float *)tensor->constant
                   : tensor->buffer < run->plan->first_working_buffer
                       ? run->ports[tensor->buffer]
                       : run->working + run->plan->buffers[tensor->buffer].offset;
    return start ? element_at(start, tensor->quantiser, tensor->offset) : NULL;
}

static void run_part(void *context, pool_part part)
{
    const plan_run *run = context;
    nn_call call = run->call;
    call.part = part;
    call.scratch = run->working + run->plan->working_floats + part.index * run->plan->scratch_floats;
    call.step->run(&call);
}

static percept_status run_plan(const nn_graph *graph, const nn_plan *plan, percept_job *job, const nn_array *inputs,
                               nn_array *outputs)
{
    plan_run run = {.plan = plan, .call.kernels = graph->kernels};
    for (int i = 0; i < graph->input_count; i++)
        run.ports[1 + i] = inputs[i].data;
    for (int i = 0; i < graph->output_count; i++) {
        const nn_tensor *output = &plan->outputs[i];
        outputs[i].rank = output->rank;
        memcpy(outputs[i].dims, output->dims, sizeof output->dims);
        if (!(outputs[i].data = run.ports[output->buffer] = job_alloc(job, tensor_count(output), sizeof(float))))
            return job_failure(job);
    }
    percept_pool *pool = job->resources.pool;
    if (!(run.working =
              job_alloc(job, plan->working_floats + pool_threads(pool) * plan->scratch_floats, sizeof(float))))
        return job_failure(job);
    for (int index = 0; index < plan->step_count; index++) {
        const nn_step *step = &plan->steps[index];
        TRY(job_check(job));
        run.call.step = step;
        run.call.out_data = address(&run, &step->out);
        for (int i = 0; i < STEP_INPUTS; i++)
            run.call.in_data[i] = address(&run, &step->in[i]);
        /* Moving a float through memory costs about as much as four multiplications. */
        pool_run(pool, tensor_count(&step->out) * (step->depth + 4) / MIN_PART_COST, run_part, &run);
    }
    job_release(job, run.working);
    return PERCEPT_OK;
}

static percept_status run_model(nn_model *common, percept_job *job, nn_layout layout, const nn_array *inputs,
                                nn_array *outputs)
{
    executor_model *model = (executor_model *)common;
    shared_plan *shared = hold_plan(model, layout, inputs, &job->error);
    if (!shared)
        return job_failure(job);
    percept_status status = run_plan(&model->graph, &shared->plan, job, inputs, outputs);
    let_go(shared);
    return status;
}

percept_status nn_observed_ranges(const nn_model *model, percept_job *job, nn_calibration *seen)
{
    const nn_graph *graph = &((const executor_model *)model)->graph;
    *seen = (nn_calibration){.ranges = job_alloc(job, graph->value_count, sizeof *seen->ranges)};
    for (nn_range *range = graph->observed; seen->ranges && range < graph->observed + graph->value_count; range++) {
        if (range->name)
            seen->ranges[seen->count++] = *range;
    }
    return seen->ranges ? PERCEPT_OK : job_failure(job);
}

static void destroy(nn_model *common)
{
    executor_model *model = (executor_model *)common;
    for (int i = 0; i < CACHED_PLANS; i++)
        let_go(model->plans[i]);
    arena_clear(&model->graph.arena);
    pthread_mutex_destroy(&model->lock);
    free(model);
}

percept_status executor_load(const char *path, const nn_settings *settings, nn_model **loaded, percept_error *error)
{
    executor_model *model = calloc(1, sizeof *model);
    if (!model)
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a model");
    *loaded = &model->common;
    model->common = (nn_model){run_model, .destroy = destroy};
    pthread_mutex_init(&model->lock, NULL);
    nn_graph *graph = &model->graph;
    graph->kernels = settings->kernels;
    TRY(graph_read(graph, path, settings->layer, error));
    if (settings->observes &&
        !(graph->observed = arena_zeroed(&graph->arena, graph->value_count, sizeof *graph->observed, error)))
        return failure(error);
    TRY(graph_prepare(graph, graph->kernels->multiply_bytes ? settings->calibration : NULL, error));
    model->common.input_count = graph->input_count;
    model->common.output_count = graph->output_count;
    for (int i = 0; i < graph->output_count; i++)
        model->common.output_names[i] = graph->values[graph->outputs[i].value].name;
    return plan_if_fixed(model, error);
}
