/* A work cell's model: a segmenter, the cell's depths, the range of its image statistics, and a classifier. */
#ifndef TASKS_COLLISION_MODEL_H
#define TASKS_COLLISION_MODEL_H

#include "model/segmenter.h"
#include "tasks/collision/aperture.h"

#include <percept/collision.h>

/* Image statistics, which tell whether an image is in distribution. Areas are shares of the image. */
typedef enum {
    STATISTIC_BRIGHTNESS,
    STATISTIC_SHARPNESS,
    STATISTIC_WORKPIECE,
    STATISTIC_GRIPPER,
    STATISTIC_OPENING,
    STATISTIC_OCCLUDER,
    STATISTIC_UNCERTAIN,
    STATISTIC_COUNT
} image_statistic;
/* Their keys in model.json. Ends with NULL. */
extern const char *const statistic_names[];

enum { MAX_CELL_DEPTH = 10 }; /* metres */
enum { MAX_LOG_ODDS = 20 };
enum { FEATURES = 8, HIDDEN_UNITS = 8, CLASSIFIER_WEIGHTS = HIDDEN_UNITS * (FEATURES + 2) + 1 };

struct percept_collision_model {
    percept_segment_model segmenter;
    int workpiece, gripper, opening; /* labels; the gripper's is -1 if there is no such class */
    uint8_t part_of_label[LABEL_VOID + 1];
    bool has_depths;
    double carried_depth[2], sensor_depth; /* metres along the camera's axis */
    double margin;                         /* a share of the image's width */
    double workpiece_log_odds;             /* that the conservative segmentation adds */
    double in_distribution[STATISTIC_COUNT][2];
    double weights[CLASSIFIER_WEIGHTS];
};

/* For training, which starts from a segmenter's folder and fills in the rest. */
percept_status collision_model_from_segmenter(const char *folder, const char *kernels, percept_collision_model **model,
                                              percept_error *error);

/* The measurements of one image, from which the verdict is made. */
typedef struct {
    const uint8_t *labels;
    double statistics[STATISTIC_COUNT];
    aperture *outlines;
    bool has_door, is_measured;     /* the rest needs a door, something carried, and a range */
    aperture_gap gap, obstacle_gap; /* at the door */
    bool is_obstructed;             /* an obstacle shows where what is carried will pass on its way there */
    double occluded_gap;            /* to the occluded stretches of the edge, if their corners were notches */
    double conservative_gap;        /* under the conservative segmentation */
    double features[FEATURES];
} collision_evidence;

/* evidence.c. `range` may be NAN. */
percept_status evidence_gather(percept_job *job, const percept_collision_model *model, const percept_frame *frame,
                               double range, collision_evidence *evidence);

/* quality.c. The image's mean level, from 0 to 1, and how steep its strongest edges are, up to 1. */
percept_status image_quality(percept_job *job, const percept_image *image, double scale, double *brightness,
                             double *sharpness);

/* classifier.c. The probability of a collision. With `gradient`, adds that of the cross-entropy with `truth`. */
double classifier_run(const double weights[CLASSIFIER_WEIGHTS], const double features[FEATURES], bool truth,
                      double *gradient);

#endif
