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

typedef struct {
    const conv_weights *conv;
    nn_window axes[2];
    int64_t *starts[2], counts[2]; /* the first output row, and column, of each tile */
    void *zeros;                   /* a pixel of padding */
    int64_t tiles, blocks;
    int64_t row_floats, in_plane, out_plane;
} winograd_work;

typedef struct {
    int64_t picture, y, x;
} tile_origin;

static tile_origin origin_of(const winograd_work *work, int64_t tile)
{
    int64_t row = tile / work->counts[1];
    return (tile_origin){row / work->counts[0], work->starts[0][row % work->counts[0]],
                         work->starts[1][tile % work->counts[1]]};
}

static void transform_patch(const nn_call *call, int64_t tile, float *points)
{
    const winograd_work *work = call->step->detail;
    const nn_window *down = &work->axes[0], *across = &work->axes[1];
    const int64_t *strides = call->step->in[0].strides;
    tile_origin origin = origin_of(work, tile);
    nn_quantiser quantiser = work->conv->quantiser;
    const void *pixels[WINOGRAD_POINTS], *picture = input_at(call, 0, origin.picture * strides[0]);
    for (int64_t i = 0, y = origin.y - down->before; i < WINOGRAD_PATCH; i++, y += down->dilation) {
        for (int64_t j = 0, x = origin.x - across->before; j < WINOGRAD_PATCH; j++, x += across->dilation) {
            bool inside = y >= 0 && y < down->in && x >= 0 && x < across->in;
            pixels[i * WINOGRAD_PATCH + j] =
                inside ? element_at(picture, quantiser, y * strides[2] + x * strides[3]) : work->zeros;
        }
    }
    if (quantiser.bytes)
        call->kernels->winograd_input_bytes(pixels, quantiser.zero_point, work->conv->inputs, points, work->in_plane);
    else
        call->kernels->winograd_input(pixels, work->conv->inputs, points, work->in_plane);
}

static void write_tile(const nn_call *call, int64_t tile, const float *points, int64_t channel, int64_t channels)
{
    const winograd_work *work = call->step->detail;
    const nn_window *down = &work->axes[0], *across = &work->axes[1];
    const int64_t *strides = call->step->out.strides;
    tile_origin origin = origin_of(work, tile);
    int64_t at = origin.picture * strides[0] + origin.y * strides[2] + origin.x * strides[3] + channel;
    nn_tile place = {output_at(call, at), down->dilation * strides[2], across->dilation * strides[3],
                     (int)MIN(divide_up(down->out - origin.y, down->dilation), WINOGRAD_TILE),
                     (int)MIN(divide_up(across->out - origin.x, across->dilation), WINOGRAD_TILE)};
    nn_finish finish = finish_at(call, channel, at);
    call->kernels->winograd_output(points, work->out_plane, channels, &place, &finish);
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

percept_status plan_winograd(nn_planner *planner, const conv_weights *conv, const nn_window axes[2], nn_step step)
{
    const nn_kernels *kernels = planner->graph->kernels;
    TRY(plan_stored(planner, plan_input(planner, 0), order_with_innermost(4, 1), conv->quantiser, &step.in[0]));
    int64_t words = divide_up(conv->inputs, conv->quantiser.bytes ? 2 : 1);
    winograd_work work = {conv, {axes[0], axes[1]}, .row_floats = round_up(words, kernels->lanes)};
    if (!(work.zeros = arena_alloc(planner->arena, work.row_floats, sizeof(float), planner->error)))
        return failure(planner->error);
    memset(work.zeros, conv->quantiser.zero_point, work.row_floats * sizeof(float));
    for (int i = 0; i < 2; i++) {
        if (!(work.starts[i] = arena_alloc(planner->arena, axes[i].out, sizeof(int64_t), planner->error)))
            return failure(planner->error);
        for (int64_t at = 0; at < axes[i].out; at++) {
            if (at / axes[i].dilation % WINOGRAD_TILE == 0)
                work.starts[i][work.counts[i]++] = at;
        }
    }
    bool cached = WINOGRAD_POINTS * words * conv->outputs <= CACHED_WEIGHT_FLOATS;
    int64_t block_tiles = cached ? CACHED_BLOCK_TILES : STREAMED_BLOCK_TILES;
    work.tiles = step.out.dims[0] * work.counts[0] * work.counts[1];
    work.blocks = MAX(divide_up(work.tiles, block_tiles), 1);
    block_tiles = divide_up(work.tiles, work.blocks);
    work.in_plane = block_tiles * work.row_floats + PLANE_GAP;
    work.out_plane = block_tiles * MIN(round_up(conv->outputs, kernels->lanes), kernels->panel_width) + PLANE_GAP;
    step.run = run_winograd;
    step.scratch_floats = WINOGRAD_POINTS * (work.in_plane + work.out_plane);
    return plan_step(planner, step, &work, sizeof work);
}
