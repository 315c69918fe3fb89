/* What a model's network is given when its task runs on a folder of frames. */
#ifndef CLI_QUANTISE_NETWORK_INPUTS_H
#define CLI_QUANTISE_NETWORK_INPUTS_H

#include "cli/cli.h"
#include "model/network.h"

typedef struct {
    path_list pictures;
    size_t frame; /* the one being run */
    /* Called with each input, which is channels-last. */
    network_watcher *visit;
    void *context;
} input_source;

percept_status inputs_open(percept_job *job, const char *folder, input_source *source);

/* A frame with depth is also run from its image alone and from its depth alone, where the task can do that. */
percept_status inputs_visit(const cli_call *call, const char *model_folder, const model_manifest *manifest,
                            input_source *source, bool (*chooses)(size_t frame));

#endif
