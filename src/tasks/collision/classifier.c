/* A network with one hidden layer of tanh units. Each unit has a weight for each feature, a bias, and a weight in the
 * output, whose own bias comes last. It is small enough to learn from a hundred photographs. */
#include "tasks/collision/model.h"

#include <math.h>

enum { BIAS = FEATURES, OUTPUT, UNIT_WEIGHTS };

double classifier_run(const double weights[CLASSIFIER_WEIGHTS], const double features[FEATURES], bool truth,
                      double *gradient)
{
    double hidden[HIDDEN_UNITS], logit = weights[CLASSIFIER_WEIGHTS - 1];
    for (int unit = 0; unit < HIDDEN_UNITS; unit++) {
        const double *own = weights + unit * UNIT_WEIGHTS;
        double sum = own[BIAS];
        for (int i = 0; i < FEATURES; i++)
            sum += own[i] * features[i];
        logit += own[OUTPUT] * (hidden[unit] = tanh(sum));
    }
    double probability = 1 / (1 + exp(-logit)), error = probability - truth;
    if (!gradient)
        return probability;
    gradient[CLASSIFIER_WEIGHTS - 1] += error;
    for (int unit = 0; unit < HIDDEN_UNITS; unit++) {
        double *own = gradient + unit * UNIT_WEIGHTS;
        double delta = error * weights[unit * UNIT_WEIGHTS + OUTPUT] * (1 - hidden[unit] * hidden[unit]);
        own[OUTPUT] += error * hidden[unit];
        own[BIAS] += delta;
        for (int i = 0; i < FEATURES; i++)
            own[i] += delta * features[i];
    }
    return probability;
}
