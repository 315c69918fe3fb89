/* The network's input has five channels: normalised red, green and blue, all 0 without an image; the height above the
 * table in metres, 0 at a hole; and 1 where depth was measured. */
#include "tasks/affordance/model.h"

#include "core/job.h"

enum { HEIGHT = 3, MEASURED, CHANNELS };
static const double CELL_METRES = 0.002, MAX_HEIGHT = 0.4; /* as in training */

surface_request network_surface(const picture_network *network)
{
    return (surface_request){CELL_METRES, network->manifest.input_pixels, false};
}

percept_status network_score(percept_job *job, const picture_network *network, const percept_image *image,
                             const table_surface *surface, score_grid *grid)
{
    resampling how = network_fit(network, surface->how.source, surface->how.scale_u);
    nn_array input = {4,
                      {1, CHANNELS, how.height, how.width},
                      job_zeroed(job, (size_t)how.width * how.height, sizeof(float[CHANNELS]))};
    float *colours = NULL, *pixel = input.data;
    if (!pixel)
        return job_failure(job);
    if (image->rgb)
        TRY(network_colours(job, network, image, &how, &colours));
    for (int v = 0; v < how.height; v++) {
        const vec3 *row = surface->points + (size_t)MIN(v, surface->how.height - 1) * surface->how.width;
        for (int u = 0; u < how.width; u++, pixel += CHANNELS) {
            vec3 point = row[MIN(u, surface->how.width - 1)];
            double height = height_above(&surface->support, point);
            for (int c = 0; colours && c < 3; c++)
                pixel[c] = colours[3 * ((size_t)v * how.width + u) + c];
            pixel[HEIGHT] = point.z > 0 ? (float)CLAMP(height, -MAX_HEIGHT, MAX_HEIGHT) : 0;
            pixel[MEASURED] = point.z > 0;
        }
    }
    job_release(job, colours);
    nn_array outputs[NN_MAX_PORTS];
    TRY(network_run_input(job, network, &input, outputs));
    return scores_read(job, (score_format){PERCEPT_AFFORDANCES + 1, false}, &outputs[0], &how, grid);
}
