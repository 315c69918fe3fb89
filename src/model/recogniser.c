#include "model/recogniser.h"

#include "core/error.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Raise it with any change to how tasks/recognition describes a cutout, so that stored views are described again. */
enum { DESCRIPTOR_VERSION = 1 };

struct percept_recogniser {
    const picture_network *owner;
    char folder[PATH_MAX], hash[DIGEST_SIZE];
    pthread_mutex_t opening;
    picture_network network; /* its graph is NULL until it is open */
};

static percept_status compute_hash(const char *folder, const model_manifest *m, char hash[DIGEST_SIZE],
                                   percept_error *error)
{
    char path[PATH_MAX + sizeof "/model.onnx"], graph[DIGEST_SIZE], recipe[1024];
    snprintf(path, sizeof path, "%s/model.onnx", folder);
    TRY(digest_file(path, graph, error));
    int length = snprintf(recipe, sizeof recipe, "%d %s %s %s %d %d %a %a %a %a %a %a", DESCRIPTOR_VERSION, graph,
                          m->weights.sha256, m->recognition.layer, m->recognition.side, m->is_bgr, m->mean[0],
                          m->mean[1], m->mean[2], m->deviation[0], m->deviation[1], m->deviation[2]);
    digest_bytes(recipe, length, hash);
    return PERCEPT_OK;
}

percept_status recogniser_create(const char *folder, const picture_network *owner, percept_recogniser **recogniser,
                                 percept_error *error)
{
    percept_recogniser *made = *recogniser = calloc(1, sizeof *made);
    if (!made)
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a model");
    pthread_mutex_init(&made->opening, NULL);
    made->owner = owner;
    if (!realpath(folder, made->folder))
        return FAIL(error, PERCEPT_BAD_MODEL, "cannot read %s: %m", folder);
    return compute_hash(folder, &owner->manifest, made->hash, error);
}

void recogniser_destroy(percept_recogniser *recogniser)
{
    if (!recogniser)
        return;
    network_close(&recogniser->network);
    pthread_mutex_destroy(&recogniser->opening);
    free(recogniser);
}

const recognition_settings *recogniser_settings(const percept_recogniser *recogniser)
{
    return &recogniser->owner->manifest.recognition;
}

const char *percept_recogniser_hash(const percept_recogniser *recogniser)
{
    return recogniser->hash;
}

static percept_status open_network(percept_recogniser *recogniser, percept_error *error)
{
    const picture_network *owner = recogniser->owner;
    char hash[DIGEST_SIZE];
    TRY(network_open(recogniser->folder, owner->manifest.task, owner->manifest.recognition.layer, owner->kernels->name,
                     &recogniser->network, error));
    TRY(compute_hash(recogniser->folder, &recogniser->network.manifest, hash, error));
    return strcmp(hash, recogniser->hash) == 0
               ? PERCEPT_OK
               : FAIL(error, PERCEPT_BAD_MODEL, "%s has changed since it was loaded; reload it", recogniser->folder);
}

percept_status recogniser_network(const percept_recogniser *recogniser, const picture_network **network,
                                  percept_error *error)
{
    percept_recogniser *shared = (percept_recogniser *)recogniser;
    percept_status status = PERCEPT_OK;
    pthread_mutex_lock(&shared->opening);
    if (!shared->network.graph && (status = open_network(shared, error)) != PERCEPT_OK) {
        network_close(&shared->network);
        shared->network.graph = NULL;
    }
    pthread_mutex_unlock(&shared->opening);
    *network = &shared->network;
    /* A file that has gone is the model's fault, and not the request's. */
    return status == PERCEPT_NOT_FOUND ? error->status = PERCEPT_BAD_MODEL : status;
}
