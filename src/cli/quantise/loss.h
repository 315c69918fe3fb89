/* How far a network's outputs in int8 are from those in float32. */
#ifndef CLI_QUANTISE_LOSS_H
#define CLI_QUANTISE_LOSS_H

#include "nn/nn.h"

enum { LOSS_MAX_CLASSES = 256 };

/* Of one output. Starts zeroed. */
typedef struct {
    double squared_error, variation;                         /* the second is summed about each channel's mean */
    double both[LOSS_MAX_CLASSES], either[LOSS_MAX_CLASSES]; /* pixels whose highest channel is this one */
} output_loss;

/* The arrays are channels-last, and of one shape. */
void loss_add(output_loss *loss, const nn_array *exact, const nn_array *quantised);

/* The root-mean-square error, as a share of the output's standard deviation. */
double loss_error(const output_loss *loss);

/* With the highest channel as a pixel's label, the mean IoU of the classes that occur. */
double loss_mean_iou(const output_loss *loss);

#endif
