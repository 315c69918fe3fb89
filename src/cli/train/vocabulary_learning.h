/* Learns a vocabulary: principal components, hierarchical k-means, and inverse document frequencies. */
#ifndef CLI_TRAIN_VOCABULARY_LEARNING_H
#define CLI_TRAIN_VOCABULARY_LEARNING_H

#include "tasks/place/model.h"

typedef struct {
    float *descriptors; /* image after image; overwritten */
    size_t images, per_image;
} descriptor_set;

/* Fills a vocabulary that vocabulary_create has sized. Each component is divided by its deviation to the
 * power `whitening`, so 0 is a pure rotation. The same input gives the same vocabulary. */
percept_status vocabulary_learn(percept_job *job, const descriptor_set *set, double whitening,
                                percept_vocabulary *vocabulary);

#endif
