/* How a product is cut into tiles whose sums fit the registers, whatever it multiplies. */
#ifndef NN_KERNELS_TILES_H
#define NN_KERNELS_TILES_H

#include "nn/kernels/simd.h"

enum { LINE_FLOATS = 16 };

#ifdef __aarch64__
#define PASS_ROWS 5 /* the compiler gives each row's value a register too */
#else
#define PASS_ROWS TILE_ROWS
#endif

typedef void tile_function(const nn_product *product, int64_t first_row, const float *fetch);

#define DEFINE_TILE(tile, rows, vectors)                                                                               \
    static void tile##_##rows##_##vectors(const nn_product *product, int64_t first_row, const float *fetch)            \
    {                                                                                                                  \
        tile(product, first_row, fetch, rows, vectors);                                                                \
    }
#define NAME_TILE(tile, rows, vectors) tile##_##rows##_##vectors,
#define EACH_HEIGHT(X, t, v) X(t, 1, v) X(t, 2, v) X(t, 3, v) X(t, 4, v) X(t, 5, v) X(t, 6, v)
#if PANEL_VECTORS == 4
#define EACH_TILE(X, tile)                                                                                             \
    EACH_HEIGHT(X, tile, 1) EACH_HEIGHT(X, tile, 2) EACH_HEIGHT(X, tile, 3) EACH_HEIGHT(X, tile, 4)
#else
#define EACH_TILE(X, tile) EACH_HEIGHT(X, tile, 1) EACH_HEIGHT(X, tile, 2)
#endif

/* Compiles an INLINE function for each number of rows and of vectors, and lists those in TILE_table. */
#define DEFINE_TILES(tile)                                                                                             \
    EACH_TILE(DEFINE_TILE, tile)                                                                                       \
    static tile_function *const tile##_table[] = {EACH_TILE(NAME_TILE, tile)};

INLINE void store_tile(const nn_product *p, int64_t first_row, const int rows, const int vectors,
                       vec sums[TILE_ROWS][PANEL_VECTORS])
{
    /* Local copies: the stores could otherwise alias them. */
    const int64_t stride = p->c_stride, columns = p->columns;
    const bool finishing = p->finish;
    float *c = p->c;
    /* Handing over `sums` itself would keep it out of the registers. */
    vec unfinished[TILE_ROWS][PANEL_VECTORS];
    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) {
            if (finishing)
                unfinished[r][v] = sums[r][v];
            else
                store_some(c + (first_row + r) * stride + v * LANES, sums[r][v],
                           v + 1 < vectors ? LANES : columns - v * LANES);
        }
    }
    if (finishing)
        KERNEL(nn_finish_tile)(p, first_row, rows, unfinished);
}

/* `panel_rows` is the depth of the panel that is fetched meanwhile. */
INLINE void run_tiles(const nn_product *product, tile_function *const *tiles, const int max_rows, int64_t panel_rows)
{
    int64_t vectors = divide_up(product->columns, LANES);
    /* Each pass fetches one cache line per step of depth, so the first few cover the next panel. */
    int64_t fetching_passes = product->upcoming ? divide_up(vectors * LANES, LINE_FLOATS) : 0;
    /* Even passes: 49 rows go as 6s and 5s, since a last pass of one row would leave the multipliers idle. */
    int64_t passes = divide_up(product->rows, max_rows), least = passes ? product->rows / passes : 0;
    for (int64_t pass = 0, row = 0; pass < passes; pass++) {
        int64_t rows = least + (pass < product->rows - least * passes);
        const float *fetch = pass < fetching_passes ? product->upcoming + pass * panel_rows * LINE_FLOATS : product->b;
        tiles[(vectors - 1) * TILE_ROWS + rows - 1](product, row, fetch);
        row += rows;
    }
}

#endif
