/* Downloads from Hugging Face, or from the mirror that HF_ENDPOINT names, with HF_TOKEN if it is set. */
#ifndef CLI_COMMANDS_HUB_H
#define CLI_COMMANDS_HUB_H

#include "core/job.h"
#include "model/manifest.h"

/* Gathers the file in PATH.part, going on from what that holds, and moves it to `path` once its SHA-256 is right. */
percept_status hub_download(percept_job *job, const hub_weights *weights, const char *path);

#endif
