/* A node's constant inputs at load, and letting go of them. */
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
