/* Runs ONNX vision models in float32 and in int8. docs/reference/executor.md lists the operators. */
#ifndef NN_NN_H
#define NN_NN_H

#include "nn/kernels/kernels.h"

#include <percept/job.h>

enum { NN_MAX_RANK = 6, NN_MAX_PORTS = 8 };

/* Read-only once loaded: any number of threads may run it at once. */
typedef struct nn_model nn_model;

typedef enum {
    NN_PLAIN,         /* row-major, in ONNX's order of axes */
    NN_CHANNELS_LAST, /* axis 1 innermost, as pixels are stored; `dims` keeps ONNX's order */
} nn_layout;

typedef struct {
    int rank;
    int64_t dims[NN_MAX_RANK];
    float *data;
} nn_array;

typedef struct {
    const char *name; /* of a value in the graph */
    float low, high;
} nn_range;

/* Lets each product whose input is listed run in int8. */
typedef struct {
    nn_range *ranges;
    int count;
} nn_calibration;

typedef struct {
    const char *layer;                 /* unless NULL, a value that becomes the only output */
    const nn_kernels *kernels;         /* for the executor */
    int provider;                      /* 0 for the executor; or ONNX Runtime's, counted from 1 in nn_provider_names */
    int threads;                       /* ONNX Runtime's own */
    const nn_calibration *calibration; /* or NULL; ONNX Runtime and kernels with no integers ignore it */
    bool observes;                     /* for nn_observed_ranges; only one thread may then run the model */
} nn_settings;

/* Ends with NULL. */
extern const char *const nn_provider_names[];

/* Keeps ONNX Runtime from reporting to its maker. It sets a variable of the environment, so a program calls it
 * before it starts threads. */
void nn_forbid_telemetry(void);

/* Refuses, with PERCEPT_BAD_MODEL and the node's name, whatever it cannot compute exactly as ONNX defines. */
percept_status nn_load(const char *path, const nn_settings *settings, nn_model **model, percept_error *error);
void nn_destroy(nn_model *model);

int nn_input_count(const nn_model *model);
int nn_output_count(const nn_model *model);
const char *nn_output_name(const nn_model *model, int index);

/* `layout` applies to inputs and outputs alike. The outputs belong to the job. */
percept_status nn_run(nn_model *model, percept_job *job, nn_layout layout, const nn_array *inputs, nn_array *outputs);

/* The ranges that a calibration needs, over all the runs of a model that observes. The list belongs to the job, and its
 * names to the model. */
percept_status nn_observed_ranges(const nn_model *model, percept_job *job, nn_calibration *seen);

#endif
