/* The grasp model, and its maps for a frame. */
#include "model/depth_network.h"
#include "tasks/grasp/stages.h"

#include <math.h>
#include <stdlib.h>

enum { QUALITY, ANGLE, WIDTH, JAW, MAP_COUNT };
enum { MIN_BINS = 6, MAX_BINS = 180 };

/* The networks are trained on things up to twice as large as a whole frame shows them. */
static const double MAX_ROI_ZOOM = 2;
/* Input pixels. A tight roi would hide from the network that its object stands on anything. */
static const double MIN_CONTEXT = 96;

struct percept_grasp_model {
    picture_network network;
    int outputs[MAP_COUNT];
};

static percept_status read_maps(percept_job *job, const percept_grasp_model *model, const nn_array *outputs,
                                const resampling *how, grasp_maps *maps)
{
    const int64_t *grid = outputs[model->outputs[ANGLE]].dims;
    for (int map = 0; map < MAP_COUNT; map++) {
        const nn_array *output = &outputs[model->outputs[map]];
        int64_t channels = map == ANGLE || map == WIDTH ? CLAMP(grid[1], MIN_BINS, MAX_BINS) : 1;
        if (output->rank != 4 || output->dims[0] != 1 || output->dims[1] != channels || output->dims[2] != grid[2] ||
            output->dims[3] != grid[3] || grid[3] < 1 || how->width * grid[2] != how->height * grid[3])
            return JOB_FAIL(job, PERCEPT_BAD_MODEL, "the model's output \"%s\" does not have the shape of a grasp map",
                            nn_output_name(model->network.graph, model->outputs[map]));
    }
    maps->bins = (int)grid[1];
    maps->rows = (int)grid[2];
    maps->columns = (int)grid[3];
    maps->quality = outputs[model->outputs[QUALITY]].data;
    maps->angle = outputs[model->outputs[ANGLE]].data;
    maps->width = outputs[model->outputs[WIDTH]].data;
    maps->jaw = outputs[model->outputs[JAW]].data;
    maps->cell = maps->input_pixel * how->width / maps->columns;
    return PERCEPT_OK;
}

/* A box about the region's middle that is no smaller than `side`, as far as the frame allows. */
static percept_box widen(percept_box region, int side, percept_box whole)
{
    int width = CLAMP(side, region.width, whole.width), height = CLAMP(side, region.height, whole.height);
    return (percept_box){CLAMP(region.u - (width - region.width) / 2, 0, whole.width - width),
                         CLAMP(region.v - (height - region.height) / 2, 0, whole.height - height), width, height};
}

percept_status grasp_maps_compute(percept_job *job, const percept_grasp_model *model, const percept_frame *frame,
                                  percept_box whole, grasp_maps *maps)
{
    percept_box region = frame->roi.width > 0 ? frame->roi : whole, area = region;
    double scale = network_scale(&model->network, whole, region, MAX_ROI_ZOOM);
    height_map surface = {0};
    if (frame->depth.metres) {
        percept_frame widened = *frame;
        if (frame->roi.width > 0)
            widened.roi = area = widen(region, (int)(MIN_CONTEXT / scale), whole);
        TRY(height_map_create(job, &widened, &(height_map_request){.scale = scale}, &surface));
    }
    *maps = (grasp_maps){.area = area, .input_pixel = 1 / scale, .region = region};
    resampling how = network_fit(&model->network, area, scale);
    percept_image picture = frame->image;
    nn_array outputs[NN_MAX_PORTS];
    if (model->network.manifest.takes_depth) {
        TRY(depth_network_run(job, &model->network, &picture, &surface, &how, outputs));
        return read_maps(job, model, outputs, &how, maps);
    }
    if (!picture.rgb) {
        TRY(grasp_height_image(job, &surface, &picture));
        how = network_fit(&model->network, (percept_box){0, 0, picture.width, picture.height}, 1);
    }
    TRY(network_run(job, &model->network, &picture, &how, outputs));
    return read_maps(job, model, outputs, &how, maps);
}

static percept_status try_out(percept_job *job, const void *model, const percept_frame *speck, percept_box whole)
{
    return grasp_maps_compute(job, model, speck, whole, &(grasp_maps){0});
}

static percept_status open_model(const char *folder, const char *kernels, percept_grasp_model *model,
                                 percept_error *error)
{
    static const char *const names[MAP_COUNT] = {"quality", "angle", "width", "jaw"};
    TRY(network_open(folder, "grasp", NULL, kernels, &model->network, error));
    for (int map = 0; map < MAP_COUNT; map++) {
        if ((model->outputs[map] = network_output(&model->network, names[map])) < 0)
            return FAIL(error, PERCEPT_BAD_MODEL, "%s/model.onnx has no output \"%s\"", folder, names[map]);
    }
    return network_try_out(try_out, model, error);
}

percept_status percept_grasp_model_load(const char *folder, const char *kernels, percept_grasp_model **model,
                                        percept_error *error)
{
    if (!(*model = calloc(1, sizeof **model)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a model");
    percept_status status = open_model(folder, kernels, *model, error);
    if (status != PERCEPT_OK) {
        percept_grasp_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

void percept_grasp_model_destroy(percept_grasp_model *model)
{
    if (model)
        network_close(&model->network);
    free(model);
}
