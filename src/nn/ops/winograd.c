/* 3x3 convolution by Winograd F(4x4, 3x3): 36 multiplications for 16 outputs, where the direct way takes 144.
 *
 * Tiles go through in blocks: transform a block's patches, then for each panel of output channels do the
 * 36 products and transform back. A dilated layer is the same work on interleaved sub-grids.
 * From bytes, the transformed patches are exact 16-bit integers, and only the weights are rounded. */
#include "nn/ops/conv.h"

#include <string.h>

/* Small layers keep a block and all their weights in the second-level cache. Large ones stream their
 * weights from memory once a block, so their blocks are longer. */
enum { CACHED_BLOCK_TILES = 24, STREAMED_BLOCK_TILES = 66, CACHED_WEIGHT_FLOATS = 160000 };

/* Keeps the 36 planes of a block from landing in the same cache sets. */
enum { PLANE_GAP = 16 };

/* Offsets are in elements. */
typedef struct {
    int64_t in, out;          /* of the patch's first pixel, which may lie in the padding, and of the tile's */
    uint8_t first[2], end[2]; /* the patch's rows and columns that lie in the picture */
    uint8_t size[2];          /* of the tile, by row and by column */
} placed_tile;

typedef struct {
    const conv_weights *conv;
    placed_tile *places;
    int64_t in_steps[2], out_steps[2];
    void *zeros; /* a pixel of padding */
    int64_t tiles, blocks;
    int64_t row_floats, in_plane, out_plane;
} winograd_work;

static void transform_patch(const nn_call *call, int64_t tile, float *points)
{
    const winograd_work *work = call->step->detail;
    const placed_tile *place = &work->places[tile];
    nn_quantiser quantiser = work->conv->quantiser;
    const void *pixels[WINOGRAD_POINTS];
    for (int i = 0; i < WINOGRAD_POINTS; i++)
        pixels[i] = work->zeros;
    for (int y = place->first[0]; y < place->end[0]; y++) {
        for (int x = place->first[1]; x < place->end[1]; x++)
            pixels[y * WINOGRAD_PATCH + x] =
                element_at(call->in_data[0], quantiser, place->in + y * work->in_steps[0] + x * work->in_steps[1]);
    }
    if (quantiser.bytes)
        call->kernels->winograd_input_bytes(pixels, quantiser.zero_point, work->conv->inputs, points, work->in_plane);
    else
        call->kernels->winograd_input(pixels, work->conv->inputs, points, work->in_plane);
}

static void write_tile(const nn_call *call, int64_t tile, const float *points, int64_t channel, int64_t channels)
{
    const winograd_work *work = call->step->detail;
    const placed_tile *place = &work->places[tile];
    nn_tile target = {output_at(call, place->out + channel), work->out_steps[0], work->out_steps[1], place->size[0],
                      place->size[1]};
    nn_finish finish = finish_at(call, channel, place->out + channel);
    call->kernels->winograd_output(points, work->out_plane, channels, &target, &finish);
}

static void run_winograd(const nn_call *call)
{
    const winograd_work *work = call->step->detail;
    const conv_weights *conv = work->conv;
    float *patches = call->scratch, *sums = patches + WINOGRAD_POINTS * work->in_plane;
    int64_t width = call->kernels->panel_width, panels = divide_up(conv->outputs, width);
    int64_t per_word = conv->quantiser.bytes ? 2 : 1, point_rows = winograd_point_rows(conv);
    int64_t begin = part_begin(call->part, work->blocks * panels), end = part_end(call->part, work->blocks * panels);
    for (int64_t unit = begin; unit < end; unit++) {
        int64_t block = unit / panels, channel = unit % panels * width;
        int64_t first = work->tiles * block / work->blocks, tiles = work->tiles * (block + 1) / work->blocks - first;
        for (int64_t i = 0; i < tiles && (unit == begin || channel == 0); i++)
            transform_patch(call, first + i, patches + i * work->row_floats);

        int64_t channels = MIN(conv->outputs - channel, width), padded = round_up(channels, call->kernels->lanes);
        nn_product product = {.a_stride = work->row_floats * per_word,
                              .taps = &(int64_t){0},
                              .tap_count = 1,
                              .depth = divide_up(conv->inputs, per_word),
                              .c_stride = padded,
                              .rows = tiles,
                              .columns = padded};
        product.upcoming = conv->phases->panels + channel * WINOGRAD_POINTS * point_rows;
        for (int64_t point = 0; point < WINOGRAD_POINTS; point++) {
            product.a = patches + point * work->in_plane;
            product.c = sums + point * work->out_plane;
            product.b = product.upcoming;
            product.upcoming += point_rows * padded;
            (conv->quantiser.bytes ? call->kernels->multiply_shorts : call->kernels->multiply)(&product);
        }
        for (int64_t i = 0; i < tiles; i++)
            write_tile(call, first + i, sums + i * padded, channel, channels);
    }
}

/* The first output of the tile that follows the one at `start`. Each of a dilated layer's sub-grids has its own tiles.
 */
static int64_t next_start(const nn_window *w, int64_t start)
{
    return (start + 1) % w->dilation ? start + 1 : start + 1 + (WINOGRAD_TILE - 1) * w->dilation;
}

static void place_along(const nn_step *step, const nn_window *w, int axis, int64_t start, placed_tile *place)
{
    int64_t source = start - w->before;
    place->in += source * step->in[0].strides[2 + axis];
    place->out += start * step->out.strides[2 + axis];
    place->first[axis] = (uint8_t)MIN(divide_up(MAX(-source, 0), w->dilation), WINOGRAD_PATCH);
    place->end[axis] = (uint8_t)MIN(divide_up(MAX(w->in - source, 0), w->dilation), WINOGRAD_PATCH);
    place->size[axis] = (uint8_t)MIN(divide_up(w->out - start, w->dilation), WINOGRAD_TILE);
}

static percept_status place_tiles(nn_planner *planner, const nn_step *step, const nn_window axes[2],
                                  winograd_work *work)
{
    int64_t counts[2] = {0};
    for (int i = 0; i < 2; i++) {
        for (int64_t start = 0; start < axes[i].out; start = next_start(&axes[i], start))
            counts[i]++;
        work->in_steps[i] = axes[i].dilation * step->in[0].strides[2 + i];
        work->out_steps[i] = axes[i].dilation * step->out.strides[2 + i];
    }
    work->tiles = step->out.dims[0] * counts[0] * counts[1];
    placed_tile *place = work->places = arena_alloc(planner->arena, work->tiles, sizeof *place, planner->error);
    for (int64_t picture = 0; place && picture < step->out.dims[0]; picture++) {
        for (int64_t y = 0; y < axes[0].out; y = next_start(&axes[0], y)) {
            placed_tile row = {picture * step->in[0].strides[0], .out = picture * step->out.strides[0]};
            place_along(step, &axes[0], 0, y, &row);
            for (int64_t x = 0; x < axes[1].out; x = next_start(&axes[1], x), place++) {
                *place = row;
                place_along(step, &axes[1], 1, x, place);
            }
        }
    }
    return place ? PERCEPT_OK : failure(planner->error);
}

percept_status plan_winograd(nn_planner *planner, const conv_weights *conv, const nn_window axes[2], nn_step step)
{
    const nn_kernels *kernels = planner->graph->kernels;
    TRY(plan_stored(planner, plan_input(planner, 0), order_with_innermost(4, 1), conv->quantiser, &step.in[0]));
    int64_t words = divide_up(conv->inputs, conv->quantiser.bytes ? 2 : 1);
    winograd_work work = {conv, .row_floats = round_up(words, kernels->lanes)};
    if (!(work.zeros = arena_alloc(planner->arena, work.row_floats, sizeof(float), planner->error)))
        return failure(planner->error);
    memset(work.zeros, conv->quantiser.zero_point, work.row_floats * sizeof(float));
    TRY(place_tiles(planner, &step, axes, &work));
    bool cached = WINOGRAD_POINTS * words * conv->outputs <= CACHED_WEIGHT_FLOATS;
    int64_t block_tiles = cached ? CACHED_BLOCK_TILES : STREAMED_BLOCK_TILES;
    work.blocks = MAX(divide_up(work.tiles, block_tiles), 1);
    block_tiles = divide_up(work.tiles, work.blocks);
    work.in_plane = block_tiles * work.row_floats + PLANE_GAP;
    work.out_plane = block_tiles * MIN(round_up(conv->outputs, kernels->lanes), kernels->panel_width) + PLANE_GAP;
    step.run = run_winograd;
    step.scratch_floats = WINOGRAD_POINTS * (work.in_plane + work.out_plane);
    return plan_step(planner, step, &work, sizeof work);
}
