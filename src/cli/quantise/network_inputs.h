/* What a model's network is given when its task runs on a folder of frames. */
#ifndef CLI_QUANTISE_NETWORK_INPUTS_H
#define CLI_QUANTISE_NETWORK_INPUTS_H

#include "cli/cli.h"
#include "model/network.h"

enum { INPUTS_MAX_FRAMES = 64, INPUTS_CAPACITY = 256 };

typedef struct {
    nn_array items[INPUTS_CAPACITY]; /* channels-last */
    int count, frames;
} input_list;

/* Runs the task on frames spread evenly over the folder, and holds every fourth out. A frame with depth is also run
 * from its image alone and from its depth alone, where the task can do that. The inputs belong to the call's job. */
percept_status inputs_collect(const cli_call *call, const char *model_folder, const model_manifest *manifest,
                              const char *frames_folder, input_list *measured, input_list *held_out);

#endif
