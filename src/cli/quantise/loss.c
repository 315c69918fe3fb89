#include "cli/quantise/loss.h"

#include <math.h>

static int64_t highest(const float *values, int64_t count)
{
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}

void loss_add(output_loss *loss, const nn_array *exact, const nn_array *quantised)
{
    int64_t channels = exact->rank > 1 ? exact->dims[1] : 1, pixels = 1;
    for (int axis = 0; axis < exact->rank; axis++)
        pixels *= axis == 1 ? 1 : exact->dims[axis];
    for (int64_t channel = 0; channel < channels; channel++) {
        double sum = 0, squares = 0;
        for (int64_t at = channel; at < pixels * channels; at += channels) {
            double value = exact->data[at], error = quantised->data[at] - value;
            sum += value;
            squares += value * value;
            loss->squared_error += error * error;
        }
        loss->variation += pixels > 1 ? squares - sum * sum / (double)pixels : squares;
    }
    for (int64_t at = 0; channels <= LOSS_MAX_CLASSES && at < pixels * channels; at += channels) {
        int64_t label = highest(exact->data + at, channels), other = highest(quantised->data + at, channels);
        loss->both[label] += label == other;
        loss->either[label]++;
        loss->either[other] += label != other;
    }
}

double loss_error(const output_loss *loss)
{
    double error = loss->squared_error == 0 ? 0 : sqrt(loss->squared_error / loss->variation);
    return isnan(error) ? INFINITY : error;
}

double loss_mean_iou(const output_loss *loss)
{
    double total = 0, classes = 0;
    for (int label = 0; label < LOSS_MAX_CLASSES; label++) {
        total += loss->either[label] > 0 ? loss->both[label] / loss->either[label] : 0;
        classes += loss->either[label] > 0;
    }
    return total / classes;
}
