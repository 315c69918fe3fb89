/* The work that does not depend on the input's size, done once at load. */
#include "nn/ops/ops.h"

static bool still_read(const nn_graph *graph, const float *block)
{
    for (int value = 0; value < graph->value_count; value++) {
        if (graph->values[value].tensor.constant == block && graph->values[value].readers > 0)
            return true;
    }
    return false;
}

void prepare_drop_input(nn_graph *graph, nn_node *node, int input)
{
    if (input >= node->input_count || node->inputs[input] == NN_ABSENT)
        return;
    nn_value *value = &graph->values[node->inputs[input]];
    node->inputs[input] = NN_ABSENT;
    /* Views share a block, so the last of them frees it. */
    if (--value->readers == 0 && value->tensor.constant && !still_read(graph, value->tensor.constant))
        arena_release(&graph->arena, value->tensor.constant);
}

void prepare_drop_node(nn_graph *graph, nn_node *node)
{
    for (int i = 0; i < node->input_count; i++)
        prepare_drop_input(graph, node, i);
    node->op = NULL;
}

const nn_tensor *prepare_constant(const nn_graph *graph, const nn_node *node, int input)
{
    if (input >= node->input_count || node->inputs[input] == NN_ABSENT)
        return NULL;
    const nn_tensor *tensor = &graph->values[node->inputs[input]].tensor;
    return tensor->constant ? tensor : NULL;
}

static percept_status fold_constants(nn_graph *graph, percept_error *error)
{
    nn_planner planner;
    TRY(planner_start(&planner, graph, &graph->arena, error));
    for (nn_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (!node->op || node->op->prepare || !planner_can_fold(&planner, node))
            continue;
        TRY(planner_take_node(&planner, node));
        for (int i = 0; i < node->output_count; i++) {
            if (node->outputs[i] != NN_ABSENT)
                graph->values[node->outputs[i]].tensor = planner.values[node->outputs[i]];
        }
        prepare_drop_node(graph, node);
    }
    arena_release(&graph->arena, planner.values);
    return PERCEPT_OK;
}

percept_status graph_prepare(nn_graph *graph, const nn_calibration *calibration, percept_error *error)
{
    TRY(fold_constants(graph, error));
    TRY(graph_find_quantisers(graph, calibration, error));
    for (nn_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->op && node->op->prepare && node->op->prepare(graph, node, error) != PERCEPT_OK)
            return node_blame(node, error);
    }
    return graph->calibrated || graph->observed ? graph_choose_storage(graph, error) : PERCEPT_OK;
}
