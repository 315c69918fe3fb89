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
static const double CROP_CONTEXT = 32;     /* input pixels, on each side of what is wanted */
static const double MAX_CROP_SHARE = 0.75; /* a larger one saves too little, since the rest may be needed after all */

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

/* The part of `area` round a box. It starts on the grid of the network's strides, so that its cells are the area's. */
static percept_box crop(percept_box area, percept_box wanted, double scale, int multiple)
{
    const int corner[] = {area.u, area.v}, size[] = {area.width, area.height};
    const int low[] = {wanted.u, wanted.v}, length[] = {wanted.width, wanted.height};
    int first[2], end[2];
    for (int axis = 0; axis < 2; axis++) {
        double from = (low[axis] - corner[axis]) * scale, to = from + length[axis] * scale, stride = multiple / scale;
        first[axis] = (int)CLAMP(round(floor((from - CROP_CONTEXT) / multiple) * stride), 0, size[axis] - 1);
        end[axis] = (int)CLAMP(floor(ceil((to + CROP_CONTEXT) / multiple) * stride), first[axis] + 1, size[axis]);
    }
    percept_box part = {area.u + first[0], area.v + first[1], end[0] - first[0], end[1] - first[1]};
    return (double)part.width * part.height < MAX_CROP_SHARE * area.width * area.height ? part : area;
}

percept_status grasp_maps_compute(percept_job *job, const percept_grasp_model *model, const percept_frame *frame,
                                  percept_box whole, percept_box wanted, grasp_maps *maps)
{
    percept_box region = frame->roi.width > 0 ? frame->roi : whole, area = region;
    double scale = network_scale(&model->network, whole, region, MAX_ROI_ZOOM);
    height_map surface = {0};
    percept_frame widened = *frame;
    if (frame->depth.metres && frame->roi.width > 0)
        widened.roi = area = widen(region, (int)(MIN_CONTEXT / scale), whole);
    percept_box part = wanted.width > 0 ? crop(area, wanted, scale, model->network.manifest.input_multiple) : area;
    if (frame->depth.metres)
        TRY(height_map_create(job, &widened, &(height_map_request){.scale = scale, .part = part}, &surface));
    *maps = (grasp_maps){.area = part,
                         .input_pixel = 1 / scale,
                         .region = region,
                         .is_partial = part.width < area.width || part.height < area.height};
    resampling how = network_fit(&model->network, part, scale);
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
    return grasp_maps_compute(job, model, speck, whole, (percept_box){0}, &(grasp_maps){0});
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
