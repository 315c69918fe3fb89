/* Matrix products of floats against packed weights. */
#include "nn/kernels/elements.h"
#include "nn/kernels/tiles.h"

/* `rows` and `vectors` are constants at each call, so the sums live in registers. */
INLINE void multiply_tile(const nn_product *p, int64_t first_row, const float *fetch, const int rows, const int vectors)
{
    vec sums[TILE_ROWS][PANEL_VECTORS] = {0};
    const float *b = p->b;
    const int64_t stride = p->a_stride, depth = p->depth;
    for (int64_t tap = 0; tap < p->tap_count; tap++) {
        const float *a = (const float *)p->a + first_row * stride + p->taps[tap];
        for (int64_t k = 0; k < depth; k++) {
            vec weights[PANEL_VECTORS];
            UNROLLED
            for (int64_t v = 0; v < vectors; v++)
                weights[v] = load(b + v * LANES);
            __builtin_prefetch(fetch, 0, 2);
            UNROLLED
            for (int r = 0; r < rows; r++) {
                vec value = splat(a[r * stride + k]);
                UNROLLED
                for (int v = 0; v < vectors; v++)
                    sums[r][v] += value * weights[v];
            }
            b += (int64_t)vectors * LANES;
            fetch += LINE_FLOATS;
        }
    }
    store_tile(p, first_row, rows, vectors, sums);
}

DEFINE_TILES(multiply_tile)

void KERNEL(nn_multiply)(const nn_product *product)
{
    run_tiles(product, multiply_tile_table, PASS_ROWS, product->tap_count * product->depth);
}

INLINE void finish_tile(const nn_product *p, int64_t first_row, int rows, vec sums[][PANEL_VECTORS],
                        const nn_finish finish)
{
    /* Local copies: the stores could otherwise alias them. */
    void *c = p->c;
    const int64_t stride = p->c_stride, columns = p->columns;
    int64_t column = 0;
    for (; column + LANES <= columns; column += LANES) {
        vec bias = load_bias(&finish, column, LANES);
        for (int r = 0; r < rows; r++)
            finish_and_store(&finish, c, (first_row + r) * stride + column, sums[r][column / LANES] + bias, LANES);
    }
    for (int r = 0; column < columns && r < rows; r++)
        finish_and_store(&finish, c, (first_row + r) * stride + column,
                         sums[r][column / LANES] + load_bias(&finish, column, columns - column), columns - column);
}

void KERNEL(nn_finish_tile)(const nn_product *product, int64_t first_row, int rows, vec sums[][PANEL_VECTORS])
{
    WITH_FINISH(finish_tile, product->finish, product, first_row, rows, sums);
}

INLINE void depthwise_rows(const nn_product *p, int64_t first_row, const int rows)
{
    const nn_finish finish = *p->finish;
    const int64_t columns = p->columns, stride = p->a_stride, weight_stride = round_up(columns, LANES);
    for (int64_t column = 0; column < columns; column += LANES) {
        int64_t count = columns - column;
        vec sums[TILE_ROWS];
        UNROLLED
        for (int r = 0; r < rows; r++)
            sums[r] = load_bias(&finish, column, count);
        for (int64_t tap = 0; tap < p->tap_count; tap++) {
            const float *a = (const float *)p->a + first_row * stride + p->taps[tap] + column;
            vec weight = load(p->b + tap * weight_stride + column);
            UNROLLED
            for (int r = 0; r < rows; r++)
                sums[r] += weight * load_some(a + r * stride, count);
        }
        UNROLLED
        for (int r = 0; r < rows; r++)
            finish_and_store(&finish, p->c, (first_row + r) * p->c_stride + column, sums[r], count);
    }
}

void KERNEL(nn_depthwise)(const nn_product *product)
{
    int64_t row = 0;
    for (; row + TILE_ROWS <= product->rows; row += TILE_ROWS)
        depthwise_rows(product, row, TILE_ROWS);
    for (; row < product->rows; row++)
        depthwise_rows(product, row, 1);
}
