/* A plan is a graph made concrete for one input size: a list of steps over one block of memory. */
#ifndef NN_PLAN_H
#define NN_PLAN_H

#include "core/pool.h"
#include "nn/graph.h"

#include <math.h>

enum { STEP_BIAS = 1, STEP_RESIDUAL = 2, STEP_INPUTS = 3 };

typedef struct nn_step nn_step;

/* A step, with addresses, as one thread sees it. */
typedef struct {
    const nn_step *step;
    const nn_kernels *kernels;
    union {
        const float *in[STEP_INPUTS];
        const void *in_data[STEP_INPUTS]; /* for steps that may be given bytes */
    };
    union {
        float *out;
        void *out_data;
    };
    float *scratch;
    pool_part part;
} nn_call;

struct nn_step {
    void (*run)(const nn_call *call);
    nn_tensor in[STEP_INPUTS], out;
    const void *detail; /* what `run` needs beyond the tensors */
    /* What later nodes can have it do as it stores its output: nothing, quantise, or all of a finish. */
    enum { STEP_STORES, STEP_QUANTISES, STEP_FINISHES } ending;
    nn_finish finish;       /* the residual is in[STEP_RESIDUAL], and a fused bias is also in[STEP_BIAS] */
    int64_t scratch_floats; /* for each thread */
    int64_t depth;          /* about how many multiplications an output costs; decides whether to split */
};

static inline void *input_at(const nn_call *call, int input, int64_t at)
{
    return element_at(call->in_data[input], call->step->in[input].quantiser, at);
}

static inline void *output_at(const nn_call *call, int64_t at)
{
    return element_at(call->out_data, call->step->out.quantiser, at);
}

#define NN_NO_FINISH ((nn_finish){.slope = 1, .low = -INFINITY, .high = INFINITY})

static inline bool step_has_activation(const nn_step *step)
{
    return step->finish.slope != 1 || step->finish.low != -INFINITY || step->finish.high != INFINITY;
}

/* The step's finish, for the outputs that start at `column` and at the element `at`. */
static inline nn_finish finish_at(const nn_call *call, int64_t column, int64_t at)
{
    nn_finish finish = call->step->finish;
    finish.bias = finish.bias ? finish.bias + column : NULL;
    finish.residual = call->in_data[STEP_RESIDUAL] ? input_at(call, STEP_RESIDUAL, at) : NULL;
    finish.residual_quantiser = call->step->in[STEP_RESIDUAL].quantiser;
    return finish;
}

typedef struct {
    int64_t floats, offset;
    int first_step, last_step;
} nn_buffer;

/* Buffer 0 is unused. The graph's inputs follow, then its outputs; the rest lie in the working memory. */
typedef struct {
    nn_step *steps;
    nn_buffer *buffers;
    int step_count, buffer_count, first_working_buffer;
    int64_t working_floats, scratch_floats;
    nn_tensor outputs[NN_MAX_PORTS];
} nn_plan;

typedef struct {
    const nn_graph *graph;
    memory_arena *arena;
    percept_error *error;
    nn_tensor *values;
    nn_plan plan;
    const float **constants; /* the blocks that folding has made */
    int constant_count;
    int64_t blank_channels;
    const nn_node *node;
    bool folding;    /* the node's inputs are constant, so its steps run at once */
    int open_value;  /* the value that the last step makes, if more can be fused into that step */
    int column_axis; /* the axis of open_value that its bias runs along, or NN_ABSENT */
    int row_softmax; /* the value that the last step makes, if that is a softmax along the last axis */
    nn_tensor unquantised_rows, quantised_rows; /* the last that plan_quantised_rows took and gave */
} nn_planner;

/* planner.c */
percept_status planner_start(nn_planner *planner, const nn_graph *graph, memory_arena *arena, percept_error *error);
/* Frees the constants that were only steps on the way to others. */
void planner_drop_unused_constants(nn_planner *planner);

/* plan_node.c */
bool planner_can_fold(const nn_planner *planner, const nn_node *node);
percept_status planner_take_node(nn_planner *planner, const nn_node *node);

/* All that a plan depends on. */
typedef struct {
    nn_layout layout;
    nn_array inputs[NN_MAX_PORTS]; /* only their shapes */
    int64_t blank_channels; /* this many last channels of the first input are all 0, as for a frame with no depth */
} plan_key;

/* The plan's memory comes from `arena`. */
percept_status plan_make(const nn_graph *graph, const plan_key *key, memory_arena *arena, nn_plan *plan,
                         percept_error *error);

/* placement.c: gives each working buffer an offset, sharing memory among those that are never live together. */
percept_status plan_place_buffers(nn_plan *plan, memory_arena *arena, percept_error *error);

/* planner.c: what operators plan with. */
const nn_tensor *plan_input(const nn_planner *planner, int index); /* NULL if absent */
percept_status plan_output(nn_planner *planner, int index, nn_tensor tensor);
percept_status plan_tensor(nn_planner *planner, int rank, const int64_t *dims, nn_order order, nn_tensor *tensor);
/* Frees a constant that plan_tensor made, and nothing reads any more. */
void plan_drop_constant(nn_planner *planner, const nn_tensor *tensor);
/* Has a tensor that was just made hold bytes, if the quantiser says so. */
void plan_store_as(nn_planner *planner, nn_quantiser quantiser, nn_tensor *tensor);
/* Copies `detail` into the plan. */
percept_status plan_step(nn_planner *planner, nn_step step, const void *detail, size_t detail_size);
/* Makes the last step's output the node's, and lets the next nodes fuse into its finish. */
percept_status plan_open_output(nn_planner *planner, nn_tensor tensor, int column_axis);
/* The last step, if it has a finish and makes this input, and nothing else reads that. */
nn_step *plan_open_step(const nn_planner *planner, int input);

#endif
