/* A cell's model: a segmenter, the cell's depths, what its pictures are like, and a classifier. */
#ifndef TASKS_COLLISION_MODEL_H
#define TASKS_COLLISION_MODEL_H

#include "model/segmenter.h"
#include "tasks/collision/passage.h"

#include <percept/collision.h>

/* What tells a picture from those of the cell. Areas are shares of the picture. */
typedef enum {
    TRAIT_BRIGHTNESS,
    TRAIT_SHARPNESS,
    TRAIT_WORKPIECE,
    TRAIT_GRIPPER,
    TRAIT_OPENING,
    TRAIT_COVER,
    TRAIT_DOUBT,
    TRAIT_COUNT
} picture_trait;
/* Ends with NULL. */
extern const char *const trait_names[];

enum { MAX_CELL_DEPTH = 10 }; /* metres */
enum { FEATURES = 8, HIDDEN_UNITS = 8, CLASSIFIER_WEIGHTS = HIDDEN_UNITS * (FEATURES + 2) + 1 };

struct percept_collision_model {
    percept_segment_model segmenter;
    int workpiece, gripper, opening; /* labels; the gripper's is -1 if there is no such class */
    uint8_t part_of_label[LABEL_VOID + 1];
    bool has_depths;
    double carried_depth[2], sensor_depth; /* metres along the camera's axis */
    double margin;                         /* a share of the picture's width */
    double familiar[TRAIT_COUNT][2];
    double weights[CLASSIFIER_WEIGHTS];
};

/* For training, which starts from a segmenter's folder and fills in the rest. */
percept_status collision_model_from_segmenter(const char *folder, const char *kernels, percept_collision_model **model,
                                              percept_error *error);

/* All that one picture shows, before any judging. */
typedef struct {
    const uint8_t *labels;
    double traits[TRAIT_COUNT];
    passage *outlines;
    bool has_door, is_measured; /* the rest needs a door, something carried, and a range */
    passage_gap gap;
    double hidden_gap; /* to the hidden stretches of the edge, if their corners were notches */
    double wary_gap;   /* if the network's doubts went against it */
    double features[FEATURES];
} collision_evidence;

/* evidence.c. `range` may be NAN. */
percept_status evidence_gather(percept_job *job, const percept_collision_model *model, const percept_frame *frame,
                               double range, collision_evidence *evidence);

/* quality.c. The picture's mean level, from 0 to 1, and how steep its strongest edges are, up to 1. */
percept_status picture_quality(percept_job *job, const percept_image *image, double scale, double *brightness,
                               double *sharpness);

/* classifier.c. The probability of a collision. With `gradient`, adds that of the cross-entropy with `truth`. */
double classifier_run(const double weights[CLASSIFIER_WEIGHTS], const double features[FEATURES], bool truth,
                      double *gradient);

#endif
