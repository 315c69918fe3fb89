/* From an ONNX file to a graph whose operators, attributes and wiring are known to be sound. */
#include "core/file.h"
#include "nn/ops/ops.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>

/* In a later version, an operator might mean something else. */
enum { OLDEST_OPSET = 1, NEWEST_OPSET = 24 };

typedef struct {
    nn_graph *graph;
    percept_error *error;
    int *slots; /* a hash table from names to values, counted from 1 */
    size_t slot_count;
} graph_reader;

static int *slot_for(const graph_reader *reader, const char *name)
{
    size_t hash = 0;
    for (const char *c = name; *c; c++)
        hash = hash * 31 + (unsigned char)*c;
    for (;; hash++) {
        int *slot = &reader->slots[hash % reader->slot_count];
        if (*slot == 0 || strcmp(reader->graph->values[*slot - 1].name, name) == 0)
            return slot;
    }
}

static percept_status define_value(graph_reader *reader, const char *name, int *value)
{
    int *slot = slot_for(reader, name ? name : "");
    if (!name || *slot)
        return REFUSE(reader->error, "the value \"%s\" is unnamed or defined twice", name ? name : "");
    *value = reader->graph->value_count++;
    reader->graph->values[*value].name = name;
    *slot = *value + 1;
    return PERCEPT_OK;
}

static percept_status use_value(graph_reader *reader, const char *name, int *value)
{
    *value = name ? *slot_for(reader, name) - 1 : NN_ABSENT;
    if (*value == NN_ABSENT)
        return REFUSE(reader->error, "the value \"%s\" is used before it is defined", name ? name : "");
    reader->graph->values[*value].readers++;
    return PERCEPT_OK;
}

static percept_status read_initializer(graph_reader *reader, Onnx__TensorProto *proto, const char *folder,
                                       nn_value *value)
{
    nn_graph *graph = reader->graph;
    if (value->readers > 0 && tensor_read(&graph->arena, proto, folder, &value->tensor, reader->error) != PERCEPT_OK) {
        error_prefix(reader->error, "tensor \"%.80s\"", proto->name);
        return failure(reader->error);
    }
    arena_release(&graph->arena, proto->raw_data.data);
    arena_release(&graph->arena, proto->float_data);
    return PERCEPT_OK;
}

static bool is_float32(const Onnx__ValueInfoProto *proto)
{
    return proto->type && proto->type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE &&
           proto->type->tensor_type->elem_type == ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
}

static percept_status read_port(const Onnx__ValueInfoProto *proto, nn_port *port, percept_error *error)
{
    if (!is_float32(proto))
        return REFUSE(error, "the input or output \"%.80s\" is not a float32 tensor", proto->name);
    const Onnx__TensorShapeProto *shape = proto->type->tensor_type->shape;
    if (shape && shape->n_dim > NN_MAX_RANK)
        return REFUSE(error, "\"%.80s\" has more than %d axes", proto->name, NN_MAX_RANK);
    port->rank = shape ? (int)shape->n_dim : -1;
    for (int axis = 0; axis < port->rank; axis++) {
        bool fixed = shape->dim[axis]->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        port->dims[axis] = fixed ? shape->dim[axis]->dim_value : -1;
    }
    return PERCEPT_OK;
}

static percept_status check_attribute(const nn_node *node, const Onnx__AttributeProto *attribute, percept_error *error)
{
    static const char letters[] = "?fistgFI"; /* by AttributeType */
    char entry[80], known[512];
    size_t type = (size_t)attribute->type < strlen(letters) ? attribute->type : 0;
    snprintf(entry, sizeof entry, " %.64s:%c ", attribute->name ? attribute->name : "", letters[type]);
    snprintf(known, sizeof known, " %s ", node->op->attributes);
    if (!attribute->name || !strstr(known, entry))
        return REFUSE(error, "the attribute \"%.64s\" is not supported", attribute->name ? attribute->name : "");
    return PERCEPT_OK;
}

static bool is_standard_domain(const char *domain)
{
    return !domain || !*domain || strcmp(domain, "ai.onnx") == 0;
}

static percept_status wire_node(graph_reader *reader, nn_node *node)
{
    const Onnx__NodeProto *proto = node->proto;
    node->input_count = (int)proto->n_input;
    node->output_count = (int)proto->n_output;
    node->inputs = arena_alloc(&reader->graph->arena, proto->n_input + proto->n_output, sizeof(int), reader->error);
    if (!node->inputs)
        return failure(reader->error);
    node->outputs = node->inputs + node->input_count;
    for (int i = 0; i < node->input_count; i++) {
        node->inputs[i] = NN_ABSENT;
        if (*proto->input[i])
            TRY(use_value(reader, proto->input[i], &node->inputs[i]));
    }
    for (int i = 0; i < node->output_count; i++) {
        node->outputs[i] = NN_ABSENT;
        if (*proto->output[i])
            TRY(define_value(reader, proto->output[i], &node->outputs[i]));
    }
    return PERCEPT_OK;
}

static percept_status choose_operator(nn_node *node, percept_error *error)
{
    const Onnx__NodeProto *proto = node->proto;
    node->op = proto->op_type && is_standard_domain(proto->domain) ? operator_named(proto->op_type) : NULL;
    if (!node->op && node->input_count > 0)
        return REFUSE(error, "this operator is not supported; to stop before it, give the layer \"%.80s\"",
                      proto->input[0]);
    if (!node->op)
        return REFUSE(error, "this operator is not supported");
    for (size_t i = 0; i < proto->n_attribute; i++)
        TRY(check_attribute(node, proto->attribute[i], error));
    if (node->input_count < node->op->min_inputs || node->input_count > node->op->max_inputs)
        return REFUSE(error, "it cannot take %d inputs", node->input_count);
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] == NN_ABSENT && (i < node->op->min_inputs || node->op->max_inputs == NN_ANY_COUNT))
            return REFUSE(error, "its input %d is missing", i + 1);
    }
    return node->outputs[0] != NN_ABSENT ? PERCEPT_OK : REFUSE(error, "it has no output");
}

static percept_status define_inputs(graph_reader *reader, const Onnx__GraphProto *proto)
{
    for (size_t i = 0; i < proto->n_input; i++) {
        /* Old exporters list the weights as inputs too. */
        if (!proto->input[i]->name || !*slot_for(reader, proto->input[i]->name))
            TRY(define_value(reader, proto->input[i]->name, &(int){0}));
    }
    return PERCEPT_OK;
}

static percept_status read_inputs(graph_reader *reader, const Onnx__GraphProto *proto)
{
    nn_graph *graph = reader->graph;
    int next = (int)proto->n_initializer; /* the inputs' values follow the weights' */
    for (size_t i = 0; i < proto->n_input; i++) {
        if (*slot_for(reader, proto->input[i]->name) - 1 != next)
            continue;
        nn_port port = {.value = next++};
        /* Such as the integer size to which a dropped tail would resize. Nobody could give it, and nothing needs it. */
        if (graph->values[port.value].readers == 0 && !is_float32(proto->input[i]))
            continue;
        if (graph->input_count == NN_MAX_PORTS)
            return REFUSE(reader->error, "it has more than %d inputs", NN_MAX_PORTS);
        TRY(read_port(proto->input[i], &port, reader->error));
        graph->inputs[graph->input_count++] = port;
    }
    return PERCEPT_OK;
}

static percept_status use_outputs(graph_reader *reader, const Onnx__GraphProto *proto, const char *layer)
{
    nn_graph *graph = reader->graph;
    if (layer) {
        if (!*slot_for(reader, layer))
            return REFUSE(reader->error, "it has no layer named \"%.80s\"", layer);
        return use_value(reader, layer, &graph->outputs[graph->output_count++].value);
    }
    if (proto->n_output == 0 || proto->n_output > NN_MAX_PORTS)
        return REFUSE(reader->error, "it must have 1 to %d outputs", NN_MAX_PORTS);
    for (; graph->output_count < (int)proto->n_output; graph->output_count++)
        TRY(use_value(reader, proto->output[graph->output_count]->name, &graph->outputs[graph->output_count].value));
    return PERCEPT_OK;
}

static bool is_read(const nn_graph *graph, const nn_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NN_ABSENT && graph->values[node->outputs[i]].readers > 0)
            return true;
    }
    return false;
}

/* Only the nodes that an output depends on need be supported. */
static percept_status keep_needed_nodes(nn_graph *graph, percept_error *error)
{
    for (int index = graph->node_count - 1; index >= 0; index--) {
        if (!is_read(graph, &graph->nodes[index]))
            prepare_drop_node(graph, &graph->nodes[index]);
    }
    for (nn_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (is_read(graph, node) && choose_operator(node, error) != PERCEPT_OK)
            return node_blame(node, error);
    }
    return PERCEPT_OK;
}

static percept_status read_body(graph_reader *reader, const Onnx__GraphProto *proto, const char *layer,
                                const char *folder)
{
    nn_graph *graph = reader->graph;
    for (size_t i = 0; i < proto->n_initializer; i++)
        TRY(define_value(reader, proto->initializer[i]->name, &(int){0}));
    TRY(define_inputs(reader, proto));
    for (; graph->node_count < (int)proto->n_node; graph->node_count++) {
        nn_node *node = &graph->nodes[graph->node_count];
        node->proto = proto->node[graph->node_count];
        if (wire_node(reader, node) != PERCEPT_OK)
            return node_blame(node, reader->error);
    }
    TRY(use_outputs(reader, proto, layer));
    TRY(keep_needed_nodes(graph, reader->error));
    TRY(read_inputs(reader, proto));
    for (int i = 0; !layer && i < graph->output_count; i++)
        TRY(read_port(proto->output[i], &graph->outputs[i], reader->error));
    for (size_t i = 0; i < proto->n_initializer; i++)
        TRY(read_initializer(reader, proto->initializer[i], folder, &graph->values[i]));
    return PERCEPT_OK;
}

static void *protobuf_alloc(void *context, size_t size)
{
    graph_reader *reader = context;
    return arena_alloc(&reader->graph->arena, size, 1, reader->error);
}

static void protobuf_free(void *context, void *memory)
{
    graph_reader *reader = context;
    arena_release(&reader->graph->arena, memory);
}

percept_status graph_read(nn_graph *graph, const char *path, const char *layer, percept_error *error)
{
    graph_reader reader = {.graph = graph, .error = error};
    char *bytes;
    size_t size;
    TRY(file_read(&graph->arena, path, INT32_MAX, &bytes, &size, error));
    ProtobufCAllocator allocator = {protobuf_alloc, protobuf_free, &reader};
    const Onnx__ModelProto *model = onnx__model_proto__unpack(&allocator, size, (const uint8_t *)bytes);
    arena_release(&graph->arena, bytes);
    if (!model || !model->graph)
        return REFUSE(error, "it is not an ONNX model, or is cut short");
    for (size_t i = 0; i < model->n_opset_import; i++) {
        if (is_standard_domain(model->opset_import[i]->domain))
            graph->opset = (int)CLAMP(model->opset_import[i]->version, 0, INT32_MAX);
    }
    if (graph->opset < OLDEST_OPSET || graph->opset > NEWEST_OPSET)
        return REFUSE(error, "opset %d is not supported; export with %d to %d", graph->opset, OLDEST_OPSET,
                      NEWEST_OPSET);

    size_t values = model->graph->n_initializer + model->graph->n_input;
    for (size_t i = 0; i < model->graph->n_node; i++)
        values += model->graph->node[i]->n_output;
    reader.slot_count = 2 * values + 1;
    reader.slots = arena_zeroed(&graph->arena, reader.slot_count, sizeof *reader.slots, error);
    graph->values = arena_zeroed(&graph->arena, values, sizeof *graph->values, error);
    graph->nodes = arena_zeroed(&graph->arena, model->graph->n_node, sizeof *graph->nodes, error);
    char *folder = arena_copy(&graph->arena, path, strlen(path), error);
    if (!reader.slots || !graph->values || !graph->nodes || !folder)
        return failure(error);
    return read_body(&reader, model->graph, layer, dirname(folder));
}
