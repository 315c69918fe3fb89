/* For the commands that run a bare ONNX file, which is their first word. */
#ifndef CLI_COMMANDS_GRAPH_FILE_H
#define CLI_COMMANDS_GRAPH_FILE_H

#include "cli/cli.h"
#include "nn/nn.h"

/* The first field of such a command's options. */
typedef struct {
    const char *layer, *calibration;
    int provider;
} graph_options;

#define GRAPH_LAYER_ROW                                                                                                \
    {                                                                                                                  \
        "layer", OPTION_TEXT, offsetof(graph_options, layer), "Stop at this value of the graph.", .form = "NAME",      \
                                                                                                  .max = 4000          \
    }
#define GRAPH_CALIBRATION_ROW                                                                                          \
    {                                                                                                                  \
        "calibration", OPTION_TEXT, offsetof(graph_options, calibration),                                              \
            "Run in int8, with the ranges in this file.", .form = "FILE", .max = 4000                                  \
    }
#define GRAPH_PROVIDER_ROW                                                                                             \
    {                                                                                                                  \
        "provider", OPTION_CHOICE, offsetof(graph_options, provider), "Run on ONNX Runtime, with this provider.",      \
            .choices = nn_provider_names                                                                               \
    }

percept_status graph_file_use(const cli_call *call, percept_status (*use)(const cli_call *call, nn_model *model));

#endif
