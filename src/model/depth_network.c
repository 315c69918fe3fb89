#include "model/depth_network.h"

#include "core/job.h"

static const double MAX_HEIGHT = 0.4; /* as in training */
/* The networks have never seen a surface smoother than a sensor's, and find things in one. So a simulator's depth gets
 * this much noise, in metres, and the same each time. */
static const double MIN_NOISE = 0.0004;

static void fill_heights(const height_map *map, const resampling *how, float *pixel)
{
    double span = sqrt(12 * MAX(MIN_NOISE * MIN_NOISE - pow(support_noise(&map->support), 2), 0));
    uint64_t seed = 1;
    for (int v = 0; v < how->height; v++) {
        const vec3 *row = map->points + (size_t)MIN(v, map->how.height - 1) * map->how.width;
        for (int u = 0; u < how->width; u++, pixel += DEPTH_NETWORK_CHANNELS) {
            vec3 point = row[MIN(u, map->how.width - 1)];
            double height = height_above(&map->support.plane, point);
            height += span > 0 ? span * ((double)(random_next(&seed) % 1024) / 1023 - 0.5) : 0;
            pixel[DEPTH_NETWORK_HEIGHT] = point.z > 0 ? (float)CLAMP(height, -MAX_HEIGHT, MAX_HEIGHT) : 0;
            pixel[DEPTH_NETWORK_MEASURED] = point.z > 0 ? 1.0F : 0.0F;
        }
    }
}

percept_status depth_network_input(percept_job *job, const picture_network *network, const percept_image *image,
                                   const height_map *map, const resampling *how, nn_array *input)
{
    size_t pixels = (size_t)how->width * how->height;
    *input = (nn_array){4,
                        {1, DEPTH_NETWORK_CHANNELS, how->height, how->width},
                        job_zeroed(job, pixels, sizeof(float[DEPTH_NETWORK_CHANNELS]))};
    float *colours = NULL;
    if (!input->data)
        return job_failure(job);
    if (image->rgb)
        TRY(network_colours(job, network, image, how, &colours));
    for (size_t i = 0; colours && i < pixels; i++) {
        for (int c = 0; c < 3; c++)
            input->data[DEPTH_NETWORK_CHANNELS * i + c] = colours[3 * i + c];
    }
    job_release(job, colours);
    if (map->points)
        fill_heights(map, how, input->data);
    return PERCEPT_OK;
}

percept_status depth_network_run(percept_job *job, const picture_network *network, const percept_image *image,
                                 const height_map *map, const resampling *how, nn_array outputs[NN_MAX_PORTS])
{
    nn_array input;
    TRY(depth_network_input(job, network, image, map, how, &input));
    return network_run_input(job, network, &input, outputs);
}
