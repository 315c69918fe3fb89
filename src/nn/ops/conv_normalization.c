/* At load: a convolution takes over the batch normalisation that follows it. */
#include "nn/ops/conv.h"

/* The node that alone reads a value, if it is of this kind. */
static nn_node *sole_reader(nn_graph *graph, int value, nn_plan_function *kind)
{
    for (nn_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        for (int i = 0; node->op && node->op->plan == kind && i < MIN(node->input_count, 2); i++) {
            if (node->inputs[i] == value)
                return graph->values[value].readers == 1 ? node : NULL;
        }
    }
    return NULL;
}

static nn_node *foldable_normalization(nn_graph *graph, int value, int64_t channels)
{
    nn_node *node = sole_reader(graph, value, op_batch_normalization);
    bool foldable = node && batch_normalization_infers(graph, node);
    for (int i = 1; foldable && i < node->input_count; i++) {
        const nn_tensor *operand = prepare_constant(graph, node, i);
        foldable = operand && tensor_count(operand) == channels;
    }
    return foldable ? node : NULL;
}

/* The sum of this plain convolution and one like it, where nothing else reads either. */
static nn_node *sum_of_two(nn_graph *graph, const nn_node *conv, int64_t channels, const nn_node **other)
{
    nn_node *sum = sole_reader(graph, conv->outputs[0], op_arithmetic);
    if (!sum || sum->op->variant != NN_ADD || sum->input_count != 2 || conv->op->variant)
        return NULL;
    int addend = sum->inputs[sum->inputs[0] == conv->outputs[0]];
    for (*other = graph->nodes; *other < sum; ++*other) {
        if ((*other)->op != conv->op || (*other)->outputs[0] != addend || graph->values[addend].readers != 1)
            continue;
        const conv_weights *prepared = (*other)->prepared;
        const nn_tensor *weights = prepare_constant(graph, *other, 1);
        return (prepared ? prepared->is_scaled_for_sum : weights && weights->dims[0] == channels) ? sum : NULL;
    }
    return NULL;
}

percept_status conv_fold_normalization(nn_graph *graph, nn_node *node, conv_weights *conv, float **factors,
                                       percept_error *error)
{
    const nn_tensor *bias = prepare_constant(graph, node, 2);
    if (bias ? tensor_count(bias) != conv->outputs : node->input_count > 2 && node->inputs[2] != NN_ABSENT)
        return REFUSE(error, "its bias must be constant, with one value for each channel");
    conv->bias = arena_alloc(&graph->arena, conv->outputs, sizeof(float), error);
    *factors = arena_alloc(&graph->arena, conv->outputs, sizeof(float), error);
    if (!conv->bias || !*factors)
        return failure(error);
    /* A normalisation of the sum of two scales both, and shifts the second. */
    const nn_node *other = NULL;
    nn_node *sum = sum_of_two(graph, node, conv->outputs, &other), *last = sum ? sum : node;
    nn_node *norm = foldable_normalization(graph, last->outputs[0], conv->outputs);
    bool shifts = !sum || other < node;
    conv->is_scaled_for_sum = norm && !shifts;
    for (int64_t channel = 0; channel < conv->outputs; channel++) {
        enum { SCALE, SHIFT, MEAN, VARIANCE };
        float terms[] = {1, 0, 0, 1}, epsilon = norm ? node_float(norm, "epsilon", 1e-5F) : 0;
        for (int i = 0; norm && i < 4; i++)
            terms[i] = tensor_constant_at(prepare_constant(graph, norm, i + 1), channel);
        (*factors)[channel] = terms[SCALE] / sqrtf(terms[VARIANCE] + epsilon);
        float own = bias ? tensor_constant_at(bias, channel) : 0;
        conv->bias[channel] =
            shifts ? (own - terms[MEAN]) * (*factors)[channel] + terms[SHIFT] : own * (*factors)[channel];
    }
    if (norm && shifts) {
        last->outputs[0] = norm->outputs[0];
        prepare_drop_node(graph, norm);
    }
    return PERCEPT_OK;
}
