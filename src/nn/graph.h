/* A model as loaded: nodes in running order, joined by numbered values. */
#ifndef NN_GRAPH_H
#define NN_GRAPH_H

#include "core/arena.h"
#include "core/common.h"
#include "core/error.h"
#include "nn/tensor.h"
#include "onnx.pb-c.h"

enum { NN_ABSENT = -1 };

#define REFUSE(error, ...) FAIL(error, PERCEPT_BAD_MODEL, __VA_ARGS__)

typedef struct {
    const char *name;
    nn_tensor tensor;       /* set if constant */
    int readers;            /* node inputs and graph outputs */
    nn_quantiser quantiser; /* where the graph has quantised it, or a calibration lets products do so */
    bool only_bytes;        /* every reader would quantise it, so it is best stored that way */
} nn_value;

typedef struct {
    const Onnx__NodeProto *proto;
    const struct nn_operator *op; /* NULL once folded away */
    int *inputs, *outputs;        /* values, or NN_ABSENT */
    int input_count, output_count;
    const void *prepared; /* packed weights */
    bool suits_bytes;     /* a product that gains if its first input is quantised */
} nn_node;

typedef struct {
    int value;
    int rank;                  /* -1 if not declared */
    int64_t dims[NN_MAX_RANK]; /* -1 where any size will do */
} nn_port;

typedef struct {
    memory_arena arena;
    const nn_kernels *kernels;
    bool calibrated;
    nn_range *observed; /* for each value, if the runs are to measure them */
    int opset;
    nn_value *values;
    nn_node *nodes;
    int value_count, node_count;
    nn_port inputs[NN_MAX_PORTS], outputs[NN_MAX_PORTS];
    int input_count, output_count;
} nn_graph;

/* onnx_graph.c: fills a zeroed graph from a file. */
percept_status graph_read(nn_graph *graph, const char *path, const char *layer, percept_error *error);

/* onnx_tensor.c: converts to float32. External data is looked for in `folder`. */
percept_status tensor_read(memory_arena *arena, const Onnx__TensorProto *proto, const char *folder, nn_tensor *tensor,
                           percept_error *error);
/* Refuses integers that a float would round. Huge ones pass, since they only ever mean "to the end". */
percept_status tensor_check_integers(const nn_tensor *tensor, percept_error *error);

/* prepare.c: folds constants, packs weights and frees the originals. */
percept_status graph_prepare(nn_graph *graph, const nn_calibration *calibration, percept_error *error);

/* quantisation.c. The first gives values their quantisers, and the second, once products are prepared, sets only_bytes.
 */
percept_status graph_find_quantisers(nn_graph *graph, const nn_calibration *calibration, percept_error *error);
percept_status graph_choose_storage(nn_graph *graph, percept_error *error);

/* node.c. An attribute's type was checked on reading, against the operator's list. */
const Onnx__AttributeProto *node_attribute(const nn_node *node, const char *name);
int64_t node_int(const nn_node *node, const char *name, int64_t fallback);
float node_float(const nn_node *node, const char *name, float fallback);
bool node_string_is(const nn_node *node, const char *name, const char *text, bool is_default);
/* Puts the node's operator and name before an error. */
percept_status node_blame(const nn_node *node, percept_error *error);

#endif
