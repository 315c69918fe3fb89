/* A model's network as it serves to describe objects. */
#ifndef MODEL_RECOGNISER_H
#define MODEL_RECOGNISER_H

#include "model/network.h"

#include <percept/recognition.h>

struct percept_recogniser {
    const picture_network *network; /* whose manifest has the settings */
    int channels;                   /* of its first output, a map */
    char hash[DIGEST_SIZE];
};

/* `network_hash` covers the graph, weights, layer and scaling of colours. */
percept_recogniser recogniser_over(const picture_network *network, const char *network_hash, int channels);

#endif
