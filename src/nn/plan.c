/* Plans a whole graph, from its inputs through each node to its outputs. */
#include "nn/ops/ops.h"

static nn_order port_order(nn_layout layout, int rank)
{
    return layout == NN_CHANNELS_LAST && rank > 1 ? order_with_innermost(rank, 1) : order_plain();
}

static percept_status plan_graph_input(nn_planner *planner, const nn_port *port, nn_layout layout,
                                       const nn_array *array)
{
    const char *name = planner->graph->values[port->value].name;
    if (port->rank >= 0 && port->rank != array->rank)
        return REFUSE(planner->error, "the input \"%s\" has %d axes, not %d", name, port->rank, array->rank);
    for (int axis = 0; axis < port->rank; axis++) {
        if (port->dims[axis] >= 0 && port->dims[axis] != array->dims[axis])
            return REFUSE(planner->error, "axis %d of the input \"%s\" is fixed at %lld, not %lld", axis, name,
                          (long long)port->dims[axis], (long long)array->dims[axis]);
    }
    return plan_tensor(planner, array->rank, array->dims, port_order(layout, array->rank),
                       &planner->values[port->value]);
}

static percept_status plan_graph_output(nn_planner *planner, int index, nn_layout layout)
{
    const nn_tensor *value = &planner->values[planner->graph->outputs[index].value];
    nn_tensor *output = &planner->plan.outputs[index];
    *output = (nn_tensor){.buffer = 1 + planner->graph->input_count + index};
    tensor_shape(output, value->rank, value->dims, port_order(layout, value->rank));
    return plan_copy(planner, value, output);
}

percept_status plan_make(const nn_graph *graph, const plan_key *key, memory_arena *arena, nn_plan *plan,
                         percept_error *error)
{
    nn_planner planner;
    TRY(planner_start(&planner, graph, arena, error));
    planner.blank_channels = key->blank_channels;
    for (int i = 0; i < graph->input_count; i++)
        TRY(plan_graph_input(&planner, &graph->inputs[i], key->layout, &key->inputs[i]));
    for (int i = 0; i < graph->output_count; i++)
        TRY(plan_tensor(&planner, 0, NULL, order_plain(), &planner.plan.outputs[i]));
    planner.plan.first_working_buffer = planner.plan.buffer_count;
    for (const nn_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->op)
            TRY(planner_take_node(&planner, node));
    }
    for (int i = 0; i < graph->output_count; i++)
        TRY(plan_graph_output(&planner, i, key->layout));
    planner_drop_unused_constants(&planner);
    arena_release(arena, planner.values);
    *plan = planner.plan;
    return plan_place_buffers(plan, arena, error);
}
