/* At load: which values may be bytes, from the graph's own QuantizeLinear nodes or else from a calibration. */
#include "nn/ops/ops.h"

#include <string.h>

static percept_status read_quantiser(const nn_graph *graph, const nn_node *node, nn_quantiser *quantiser,
                                     percept_error *error)
{
    const nn_tensor *scale = prepare_constant(graph, node, 1), *zero = prepare_constant(graph, node, 2);
    bool has_zero = node->input_count > 2 && node->inputs[2] != NN_ABSENT;
    if (!scale || tensor_count(scale) != 1 || (has_zero && (!zero || tensor_count(zero) != 1)))
        return REFUSE(error, "an activation needs one constant scale and zero point");
    bool is_signed = zero && zero->type == ONNX__TENSOR_PROTO__DATA_TYPE__INT8;
    float step = tensor_constant_at(scale, 0),
          offset = zero ? tensor_constant_at(zero, 0) - (is_signed ? (float)INT8_MIN : 0) : 0;
    if ((zero && !is_signed && zero->type != ONNX__TENSOR_PROTO__DATA_TYPE__UINT8) ||
        !(offset >= 0 && offset <= UINT8_MAX))
        return REFUSE(error, "its zero point must be int8 or uint8");
    if (!isnormal(step) || step < 0)
        return REFUSE(error, "its scale must be a positive number");
    *quantiser = quantiser_of(step, (int)offset);
    return PERCEPT_OK;
}

/* A quantised tensor stands for real numbers throughout, so only DequantizeLinear may look at its integers. */
static percept_status follow_node(nn_graph *graph, const nn_node *node, bool *holds_integers, percept_error *error)
{
    bool quantises = node->op->plan == op_quantise, dequantises = node->op->plan == op_dequantise;
    for (int i = dequantises; i < node->input_count; i++) {
        if (node->inputs[i] != NN_ABSENT && holds_integers[node->inputs[i]] && node->op->plan != op_shape)
            return REFUSE(error, "only DequantizeLinear may read what QuantizeLinear gives; use the QDQ format");
    }
    if (!quantises && !dequantises)
        return PERCEPT_OK;
    nn_quantiser *own = &graph->values[node->outputs[0]].quantiser;
    TRY(read_quantiser(graph, node, own, error));
    holds_integers[node->outputs[0]] = quantises;
    if (dequantises &&
        !(holds_integers[node->inputs[0]] && quantiser_equals(*own, graph->values[node->inputs[0]].quantiser)))
        return REFUSE(error, "it must follow a QuantizeLinear with the same scale and zero point");
    return PERCEPT_OK;
}

percept_status graph_find_quantisers(nn_graph *graph, const nn_calibration *calibration, percept_error *error)
{
    bool *holds_integers = arena_zeroed(&graph->arena, graph->value_count, sizeof *holds_integers, error);
    if (!holds_integers)
        return failure(error);
    for (nn_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->op && follow_node(graph, node, holds_integers, error) != PERCEPT_OK)
            return node_blame(node, error);
    }
    for (int i = 0; i < graph->output_count; i++) {
        if (holds_integers[graph->outputs[i].value])
            return REFUSE(error, "\"%.80s\" is not a float32 tensor", graph->values[graph->outputs[i].value].name);
    }
    for (nn_value *value = graph->values;
         (calibration || graph->observed) && value < graph->values + graph->value_count; value++) {
        if (value->quantiser.bytes)
            return REFUSE(error, "it is quantised already, and takes no calibration");
        for (int i = 0; calibration && i < calibration->count; i++) {
            if (strcmp(calibration->ranges[i].name, value->name) == 0)
                value->quantiser = quantiser_for_range(calibration->ranges[i].low, calibration->ranges[i].high);
        }
    }
    graph->calibrated = calibration;
    arena_release(&graph->arena, holds_integers);
    return PERCEPT_OK;
}

percept_status graph_choose_storage(nn_graph *graph, percept_error *error)
{
    int *content = arena_zeroed(&graph->arena, graph->value_count, sizeof *content, error); /* readers, with bytes */
    if (!content)
        return failure(error);
    for (int index = graph->node_count - 1; index >= 0; index--) {
        const nn_node *node = &graph->nodes[index];
        if (!node->op)
            continue;
        nn_value *output = &graph->values[node->outputs[0]];
        output->only_bytes = content[node->outputs[0]] == output->readers;
        bool convolves = node->op->plan == op_conv && node->suits_bytes &&
                         (graph->observed || graph->values[node->inputs[0]].quantiser.bytes);
        bool passes = node->op->traits & NN_PASSES_BYTES && output->only_bytes;
        for (int i = 0; i < node->input_count; i++) {
            if (node->inputs[i] != NN_ABSENT)
                content[node->inputs[i]] += convolves || passes || node->op->plan == op_shape;
        }
    }
    arena_release(&graph->arena, content);
    return PERCEPT_OK;
}
