/* The work that does not depend on the input's size, done once at load. */
#include "nn/ops/ops.h"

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
