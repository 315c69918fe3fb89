/* Plans one node: gives its operator inputs that it can take, and chooses how its output is stored. */
#include "nn/ops/ops.h"

bool planner_can_fold(const nn_planner *planner, const nn_node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] != NN_ABSENT && !planner->values[node->inputs[i]].constant)
            return false;
    }
    return true;
}

static percept_status take_inputs(nn_planner *planner, const nn_node *node)
{
    if (!(node->op->traits & NN_TAKES_INTEGERS) && plan_input(planner, 0)->integer)
        return REFUSE(planner->error, "it is supported on float32 only");
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] == NN_ABSENT)
            continue;
        /* A quantised bias is about to be scaled, so its last bits do not matter. */
        if (node->op->plan != op_dequantise)
            TRY(tensor_check_integers(plan_input(planner, i), planner->error));
        if (!(node->op->traits & NN_TAKES_BYTES))
            TRY(plan_floats(planner, &planner->values[node->inputs[i]]));
    }
    return node->suits_bytes && planner->graph->observed ? plan_observation(planner, node->inputs[0]) : PERCEPT_OK;
}

/* Whether the next node will join the finish of the step that makes the open value. */
static bool is_about_to_fuse(const nn_planner *planner)
{
    const nn_node *next = planner->node + 1, *end = planner->graph->nodes + planner->graph->node_count;
    while (next < end && (!next->op || planner_can_fold(planner, next)))
        next++;
    const nn_step *last = &planner->plan.steps[planner->plan.step_count - 1];
    int value = planner->open_value;
    return next < end && next->op->traits & NN_PASSES_BYTES && next->op->plan != op_pool &&
           next->op->plan != op_resize && (next->inputs[0] == value || next->inputs[next->input_count - 1] == value) &&
           planner->graph->values[value].readers == 1 && last->ending == STEP_FINISHES && !step_has_activation(last);
}

/* Opens the output of a node whose last step alone makes it, and has that store bytes where every reader wants them. */
static percept_status store_output(nn_planner *planner, int first_step)
{
    const nn_plan *plan = &planner->plan;
    int value = planner->node->outputs[0], buffer = planner->values[value].buffer, last = plan->step_count - 1;
    if (last >= first_step && plan->steps[last].ending == STEP_QUANTISES && plan->steps[last].out.buffer == buffer &&
        plan->buffers[buffer].first_step == last && !planner->values[value].quantiser.bytes)
        planner->open_value = value;
    const nn_value *made = &planner->graph->values[value];
    if (planner->open_value != value || !made->only_bytes || is_about_to_fuse(planner))
        return PERCEPT_OK;
    if (made->quantiser.bytes)
        plan_quantise_open_value(planner, made->quantiser);
    return planner->graph->observed ? plan_observation(planner, value) : PERCEPT_OK;
}

static percept_status plan_node(nn_planner *planner, const nn_node *node)
{
    planner->node = node;
    planner->folding = planner_can_fold(planner, node);
    TRY(take_inputs(planner, node));
    int first_step = planner->plan.step_count;
    TRY(node->op->plan(planner));
    TRY(store_output(planner, first_step));
    for (int i = 0; i < node->output_count; i++) {
        int value = node->outputs[i];
        if (value != NN_ABSENT && planner->graph->values[value].readers > 0 && !planner->values[value].constant &&
            !planner->values[value].buffer)
            return REFUSE(planner->error, "its output %d is not supported", i + 1);
    }
    return PERCEPT_OK;
}

percept_status planner_take_node(nn_planner *planner, const nn_node *node)
{
    return plan_node(planner, node) == PERCEPT_OK ? PERCEPT_OK : node_blame(node, planner->error);
}
