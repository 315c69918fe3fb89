/* A segmenter: its network, and what model.json says of its classes and scores. */
#ifndef MODEL_SEGMENTER_H
#define MODEL_SEGMENTER_H

#include "model/network.h"

#include <percept/segment.h>

enum { MAX_CLASSES = 255, CLASS_NAME_SIZE = 64 };
enum { OBJECT_LABEL = 1 }; /* of a segmenter that finds instances */

struct percept_segment_model {
    picture_network network;
    char classes[MAX_CLASSES][CLASS_NAME_SIZE];
    int class_count;
    bool has_background; /* as class 0 */
    bool gives_probabilities;
    percept_segment_options defaults;
};

/* For a task whose model holds a segmenter. After a failure too, the network is ready for network_close. */
percept_status segment_model_open(const char *folder, const char *task, const char *kernels,
                                  percept_segment_model *model, percept_error *error);

#endif
