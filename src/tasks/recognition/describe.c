#include "tasks/recognition/describe.h"

#include "core/job.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

size_t percept_recogniser_descriptor_length(const percept_recogniser *recogniser)
{
    return FEATURES_AT + (size_t)recogniser_settings(recogniser)->channels;
}

static void normalise(float *values, int count)
{
    cblas_sscal(count, 1 / MAX(cblas_snrm2(count, values, 1), 1e-12F), values, 1);
}

static bool is_selected(const percept_mask *mask, int u, int v)
{
    return u >= 0 && v >= 0 && u < mask->width && v < mask->height && mask->selected[(size_t)v * mask->width + u];
}

static float rim_weight(const percept_mask *mask, int u, int v)
{
    int depth = 1;
    while (depth <= RIM_PIXELS && is_selected(mask, u - depth, v) && is_selected(mask, u + depth, v) &&
           is_selected(mask, u, v - depth) && is_selected(mask, u, v + depth))
        depth++;
    return (float)depth;
}

/* Shares the weight among the eight bins round a place whose coordinates run from 0 to 1. */
static void vote(float *histogram, const float place[3], float weight)
{
    static const int bins[] = {BRIGHTNESS_BINS, CHROMA_BINS, CHROMA_BINS};
    int lower[3];
    float upper_share[3];
    for (int axis = 0; axis < 3; axis++) {
        float at = CLAMP(place[axis], 0, 1) * (float)(bins[axis] - 1);
        lower[axis] = MIN((int)at, bins[axis] - 2);
        upper_share[axis] = at - (float)lower[axis];
    }
    for (int corner = 0; corner < 8; corner++) {
        int bin = 0;
        float share = weight;
        for (int axis = 0; axis < 3; axis++) {
            int is_upper = corner >> axis & 1;
            bin = bin * bins[axis] + lower[axis] + is_upper;
            share *= is_upper ? upper_share[axis] : 1 - upper_share[axis];
        }
        histogram[bin] += share;
    }
}

/* After the square root, the product of two histograms is their Bhattacharyya coefficient. */
void describe_length_and_colours(const percept_cutout *cutout, float *descriptor)
{
    float *histogram = memset(descriptor + COLOURS_AT, 0, COLOUR_BINS * sizeof *histogram), logarithms[UINT8_MAX + 1];
    for (int level = 0; level <= UINT8_MAX; level++)
        logarithms[level] = logf((float)level + DARK_LEVEL) / CHROMA_RANGE;
    for (int v = 0; v < cutout->mask.height; v++) {
        for (int u = 0; u < cutout->mask.width; u++) {
            if (!is_selected(&cutout->mask, u, v))
                continue;
            const uint8_t *rgb = cutout->image.rgb + 3 * ((size_t)v * cutout->image.width + u);
            float red = logarithms[rgb[0]], green = logarithms[rgb[1]], blue = logarithms[rgb[2]];
            vote(histogram,
                 (float[]){(float)(rgb[0] + rgb[1] + rgb[2]) / (3 * UINT8_MAX), 0.5F + (red - green) / sqrtf(2),
                           0.5F + (red + green - 2 * blue) / sqrtf(6)},
                 rim_weight(&cutout->mask, u, v));
        }
    }
    for (int bin = 0; bin < COLOUR_BINS; bin++)
        histogram[bin] = sqrtf(histogram[bin]);
    normalise(histogram, COLOUR_BINS);
    descriptor[LENGTH_AT] = (float)cutout->length;
}

/* The mean of the map's standardised cells, each weighted by how much of it the object covers. */
static percept_status pool(percept_job *job, const picture_network *network, const nn_array *map,
                           const percept_mask *mask, float *features)
{
    int channels = (int)map->dims[1];
    int64_t rows = map->dims[2], columns = map->dims[3];
    float *covered = job_zeroed(job, rows * columns, sizeof *covered);
    if (!covered)
        return job_failure(job);
    for (int v = 0; v < mask->height; v++) {
        for (int u = 0; u < mask->width; u++)
            covered[v * rows / mask->height * columns + u * columns / mask->width] += (float)is_selected(mask, u, v);
    }
    memset(features, 0, channels * sizeof *features);
    for (int64_t cell = 0; cell < rows * columns; cell++) {
        float *values = map->data + cell * channels;
        network->kernels->standardise(values, values, channels, 1e-6F);
        cblas_saxpy(channels, covered[cell], values, 1, features, 1);
    }
    job_release(job, covered);
    normalise(features, channels);
    return isfinite(cblas_sasum(channels, features, 1))
               ? PERCEPT_OK
               : JOB_FAIL(job, PERCEPT_BAD_MODEL, "the model gave features that are not finite");
}

/* The network sees the surroundings too: on a blank ground, the outline's jags count for more than the object. */
percept_status describe_features(percept_job *job, const percept_recogniser *recogniser, const percept_cutout *cutout,
                                 float *descriptor)
{
    const picture_network *network;
    TRY(recogniser_network(recogniser, &network, &job->error));
    const percept_image *image = &cutout->image;
    int side = recogniser_settings(recogniser)->side, channels = recogniser_settings(recogniser)->channels;
    resampling how = {
        {0, 0, image->width, image->height}, (double)side / image->width, (double)side / image->height, side, side};
    nn_array outputs[NN_MAX_PORTS], *map = outputs;
    TRY(network_run(job, network, image, &how, outputs));
    if (map->rank != 4 || map->dims[0] != 1 || map->dims[1] != channels || map->dims[2] * map->dims[3] < 1)
        return JOB_FAIL(job, PERCEPT_BAD_MODEL, "recognition: the layer is not a map of %d channels", channels);
    TRY(pool(job, network, map, &cutout->mask, descriptor + FEATURES_AT));
    job_release(job, map->data);
    return PERCEPT_OK;
}

percept_status percept_describe_cutout(percept_job *job, const percept_recogniser *recogniser,
                                       const percept_cutout *cutout, const float **descriptor)
{
    if (!cutout->image.rgb || !cutout->mask.selected)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "a cutout needs an image and a mask");
    TRY(percept_frame_check(job, &(percept_frame){cutout->image, .mask = cutout->mask}, &(percept_box){0}));
    float *values = job_alloc(job, percept_recogniser_descriptor_length(recogniser), sizeof *values);
    if (!(*descriptor = values))
        return job_failure(job);
    describe_length_and_colours(cutout, values);
    return describe_features(job, recogniser, cutout, values);
}
