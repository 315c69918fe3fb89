/* A descriptor is the object's length, its colours and then the network's features. The last two are unit vectors. */
#ifndef TASKS_RECOGNITION_DESCRIBE_H
#define TASKS_RECOGNITION_DESCRIBE_H

#include "model/recogniser.h"
#include "tasks/recognition/tuning.h"

enum {
    COLOUR_BINS = BRIGHTNESS_BINS * CHROMA_BINS * CHROMA_BINS,
    LENGTH_AT = 0,
    COLOURS_AT = 1,
    FEATURES_AT = COLOURS_AT + COLOUR_BINS,
};

/* The cheap part, and the part that runs the network. */
void describe_length_and_colours(const percept_cutout *cutout, float *descriptor);
percept_status describe_features(percept_job *job, const percept_recogniser *recogniser, const percept_cutout *cutout,
                                 float *descriptor);

#endif
