#include "model/recogniser.h"

#include <stdio.h>

/* Raise it with any change to how tasks/recognition describes a cutout, so that stored views are described again. */
enum { DESCRIPTOR_VERSION = 1 };

percept_recogniser recogniser_over(const picture_network *network, const char *network_hash, int channels)
{
    percept_recogniser made = {network, .channels = channels};
    char recipe[DIGEST_SIZE + 32];
    int length = snprintf(recipe, sizeof recipe, "%.64s %d %d", network_hash, network->manifest.recognition.side,
                          DESCRIPTOR_VERSION);
    digest_bytes(recipe, length, made.hash);
    return made;
}

const char *percept_recogniser_hash(const percept_recogniser *recogniser)
{
    return recogniser->hash;
}
