#include "tasks/affordance/crops.h"

#include "image/probability_maps.h"
#include "model/depth_network.h"

#include <stdlib.h>
#include <string.h>

static const float SURE_LOG_PROBABILITY = -0.002F; /* what it leaves to other labels rounds to 0 of 255 */

percept_box crop_size(const picture_network *network, const crop *piece)
{
    percept_box strip = {0, 0, (int)piece->length, (int)piece->width};
    resampling how = network_fit(network, piece->length > 0 ? strip : piece->box, piece->scale);
    return (percept_box){0, 0, how.width, how.height};
}

static int taller_first(const void *a, const void *b)
{
    const crop *first = *(crop *const *)a, *second = *(crop *const *)b;
    int order = second->place.height - first->place.height;
    return order ? order : (first > second) - (first < second);
}

/* Shelves of this width, for crops that are tallest first. Gives the height. */
static int pack(crop **crops, int count, int width)
{
    int left = 0, top = 0, bottom = 0;
    for (int i = 0; i < count; i++) {
        percept_box *place = &crops[i]->place;
        if (left + place->width > width) {
            left = 0;
            top = bottom;
        }
        *place = (percept_box){left, top, place->width, place->height};
        left += place->width;
        bottom = MAX(bottom, top + place->height);
    }
    return bottom;
}

/* Tries each width at which the first shelf is full, and keeps the one that wastes least. */
static resampling lay_out(const picture_network *network, crop **crops, int count)
{
    int widest = 0, best = 0;
    int64_t least = INT64_MAX;
    for (int i = 0; i < count; i++) {
        crops[i]->place = crop_size(network, crops[i]);
        widest = MAX(widest, crops[i]->place.width);
    }
    qsort(crops, count, sizeof(crop *), taller_first);
    for (int i = 0, sum = 0; i < count; i++) {
        sum += crops[i]->place.width;
        int64_t area = (int64_t)MAX(sum, widest) * pack(crops, count, MAX(sum, widest));
        best = area < least ? MAX(sum, widest) : best;
        least = MIN(least, area);
    }
    int height = pack(crops, count, best);
    return (resampling){{0, 0, best, height}, 1, 1, best, height};
}

static float *packed_row(const nn_array *packed, percept_box place, int v)
{
    return packed->data + ((place.v + v) * packed->dims[3] + place.u) * DEPTH_NETWORK_CHANNELS;
}

/* Bilinear, in a picture of `channels` floats a pixel. */
static float interpolate(const float *first, int columns, int channels, between column, between row)
{
    const float *top = first + (size_t)row.before * columns * channels;
    const float *bottom = first + (size_t)row.after * columns * channels;
    int left = column.before * channels, right = column.after * channels;
    float above = top[left] + column.share * (top[right] - top[left]);
    return above + row.share * (bottom[left] + column.share * (bottom[right] - bottom[left]) - above);
}

/* For a position whose cells' centres lie at the halves. */
static between cells_around(double position, int first, int count)
{
    int last = first + MAX(count, 1) - 1;
    double at = CLAMP(first + position - 0.5, first, last);
    return (between){(int)at, MIN((int)at + 1, last), (float)(at - (int)at)};
}

/* Depth's noise would drown a flat tool's colours, so the network is shown a perfect plane, as in its training. */
static percept_status paste_aligned(percept_job *job, const picture_network *network, const percept_frame *frame,
                                    const crop *piece, const nn_array *packed)
{
    resampling how = network_fit(network, piece->box, piece->scale);
    double c = cos(piece->angle), s = sin(piece->angle);
    float *colours;
    TRY(network_colours(job, network, &frame->image, &how, &colours));
    for (int v = 0; v < piece->place.height; v++) {
        float *pixel = packed_row(packed, piece->place, v);
        for (int u = 0; u < piece->place.width; u++, pixel += DEPTH_NETWORK_CHANNELS) {
            double x = u + 0.5 - piece->place.width / 2.0, y = v + 0.5 - piece->place.height / 2.0;
            between column = cells_around(piece->box.width * piece->scale / 2 + c * x - s * y, 0, how.width);
            between row = cells_around(piece->box.height * piece->scale / 2 + s * x + c * y, 0, how.height);
            for (int k = 0; k < 3; k++)
                pixel[k] = interpolate(colours + k, how.width, 3, column, row);
            pixel[DEPTH_NETWORK_MEASURED] = 1;
        }
    }
    job_release(job, colours);
    return job_check(job);
}

static percept_status paste(percept_job *job, const picture_network *network, const percept_frame *frame,
                            const crop *piece, const nn_array *packed)
{
    percept_frame boxed = *frame;
    percept_box place = piece->place;
    height_map own = {0};
    nn_array input;
    boxed.roi = piece->box;
    if (!piece->surface)
        TRY(height_map_create(job, &boxed, &(height_map_request){.scale = piece->scale}, &own));
    resampling how = {piece->box, piece->scale, piece->scale, place.width, place.height};
    TRY(depth_network_input(job, network, &frame->image, piece->surface ? piece->surface : &own, &how, &input));
    size_t floats = (size_t)place.width * DEPTH_NETWORK_CHANNELS;
    for (int v = 0; v < place.height; v++)
        memcpy(packed_row(packed, place, v), input.data + v * floats, floats * sizeof(float));
    job_release(job, input.data);
    job_release(job, own.points);
    return job_check(job);
}

static percept_status run(percept_job *job, const picture_network *network, const nn_array *input,
                          const resampling *how, score_grid *scores)
{
    nn_array outputs[NN_MAX_PORTS];
    TRY(network_run_input(job, network, input, outputs));
    return scores_read(job, (score_format){LABEL_COUNT, false}, &outputs[0], how, scores);
}

percept_status crops_score(percept_job *job, const picture_network *network, const percept_frame *frame, crop **crops,
                           int count)
{
    if (count == 0)
        return PERCEPT_OK;
    resampling how = lay_out(network, crops, count);
    score_grid *scores = job_alloc(job, 1, sizeof *scores);
    nn_array packed;
    TRY(scores ? depth_network_input(job, network, &(percept_image){0}, &(height_map){0}, &how, &packed)
               : job_failure(job));
    for (int i = 0; i < count; i++) {
        crops[i]->scores = scores;
        TRY((crops[i]->length > 0 ? paste_aligned : paste)(job, network, frame, crops[i], &packed));
    }
    return run(job, network, &packed, &how, scores);
}

bool crop_probabilities(const crop *scored, double u, double v, float probabilities[LABEL_COUNT])
{
    const score_grid *grid = scored->scores;
    percept_box box = scored->box, place = scored->place;
    double x = (u - box.u) * scored->scale, y = (v - box.v) * scored->scale;
    if (u < box.u || v < box.v || u >= box.u + box.width || v >= box.v + box.height)
        return false;
    if (scored->length > 0) {
        double across = x - box.width * scored->scale / 2, down = y - box.height * scored->scale / 2;
        x = place.width / 2.0 + cos(scored->angle) * across + sin(scored->angle) * down;
        y = place.height / 2.0 - sin(scored->angle) * across + cos(scored->angle) * down;
        if (x < 0 || y < 0 || x > place.width || y > place.height)
            return false;
    }
    /* The cells of a neighbouring crop take no part. */
    between column =
        cells_around(x * grid->scale_u, (int)(place.u * grid->scale_u), (int)(place.width * grid->scale_u));
    between row = cells_around(y * grid->scale_v, (int)(place.v * grid->scale_v), (int)(place.height * grid->scale_v));
    float total = 1e-30F;
    memset(probabilities, 0, sizeof(float[LABEL_COUNT]));
    if (grid->labels[0] == LABEL_BACKGROUND &&
        interpolate(grid->values, grid->columns, grid->stride, column, row) > SURE_LOG_PROBABILITY) {
        probabilities[LABEL_BACKGROUND] = 1;
        return true;
    }
    for (int k = 0; k < grid->count; k++)
        total += probabilities[grid->labels[k]] =
            expf(interpolate(grid->values + k, grid->columns, grid->stride, column, row));
    for (int label = 0; label < LABEL_COUNT; label++)
        probabilities[label] /= total;
    return true;
}

static percept_status try_out(percept_job *job, const void *network, const percept_frame *tiny_frame, percept_box whole)
{
    resampling how = network_fit(network, tiny_frame->roi, 1);
    nn_array input;
    TRY(depth_network_input(job, network, &tiny_frame->image, &(height_map){0}, &how, &input));
    return run(job, network, &input, &how, &(score_grid){0});
}

percept_status crops_try_out(const picture_network *network, percept_error *error)
{
    return network_try_out(try_out, network, error);
}
