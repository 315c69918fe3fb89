/* Each set of kernels that this processor runs, against plain loops. */
#include "nn/ops/conv.h"
#include "unit.h"

#include <string.h>

enum { MAX_ROWS = 14, DEPTH = 19, STRIDE = 70 };
static const float UNTOUCHED = 12345;

static void fill(float *values, size_t count, uint64_t seed)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(random_next(&seed) % 2001) / 1000 - 1;
}

static void check_product(const nn_kernels *kernels, int rows, int columns)
{
    float a[MAX_ROWS * DEPTH], b[DEPTH * STRIDE], packed[DEPTH * STRIDE], bias[STRIDE];
    float residual[MAX_ROWS * STRIDE], c[MAX_ROWS * STRIDE];
    fill(a, COUNT_OF(a), 1);
    fill(b, COUNT_OF(b), 2);
    fill(bias, COUNT_OF(bias), 3);
    fill(residual, COUNT_OF(residual), 4);
    for (size_t i = 0; i < COUNT_OF(c); i++)
        c[i] = UNTOUCHED;
    pack_panels(kernels, b, STRIDE, 1, DEPTH, columns, packed);
    nn_finish finish = {bias, residual, 0.5F, -1, .high = 2};
    kernels->multiply(
        &(nn_product){a, DEPTH, &(int64_t){0}, 1, DEPTH, packed, c, STRIDE, rows, columns, .finish = &finish});
    for (int at = 0; at < MAX_ROWS * STRIDE; at++) {
        int row = at / STRIDE, column = at % STRIDE;
        double sum = bias[column] + residual[at];
        for (int k = 0; k < DEPTH; k++)
            sum += a[row * DEPTH + k] * b[k * STRIDE + column];
        assert_near(c[at], row < rows && column < columns ? CLAMP(sum < 0 ? sum / 2 : sum, -1, 2) : UNTOUCHED, 1e-5);
    }
}

static void products_of_every_edge_size_write_only_their_own_cells(void **state)
{
    const nn_kernels *kernels = *state;
    for (int rows = 1; rows <= MAX_ROWS; rows++) {
        for (int columns = 1; columns <= kernels->panel_width; columns++)
            check_product(kernels, rows, columns);
    }
}

static void winograd_equals_a_direct_convolution(void **state)
{
    enum { ROOM = 16 };
    const nn_kernels *kernels = *state;
    float patch[WINOGRAD_POINTS], kernel[9], weights[WINOGRAD_POINTS], points[WINOGRAD_POINTS][ROOM], tile[4][4];
    const void *pixels[WINOGRAD_POINTS];
    fill(patch, COUNT_OF(patch), 5);
    fill(kernel, COUNT_OF(kernel), 6);
    for (int i = 0; i < WINOGRAD_POINTS; i++)
        pixels[i] = &patch[i];
    winograd_transform_kernel(kernel, weights, 1);
    kernels->winograd_input(pixels, 1, (float *)points, ROOM);
    for (int i = 0; i < WINOGRAD_POINTS; i++)
        points[i][0] *= weights[i];
    kernels->winograd_output((float *)points, ROOM, 1, &(nn_tile){(float *)tile, 4, 1, 4, 4}, &NN_NO_FINISH);
    for (int at = 0; at < 16; at++) {
        double sum = 0;
        for (int k = 0; k < 9; k++)
            sum += kernel[k] * patch[(at / 4 + k / 3) * WINOGRAD_PATCH + at % 4 + k % 3];
        assert_near(tile[at / 4][at % 4], sum, 2e-5);
    }
}

/* The weights have one sign and the first row is all 255, which is when pairs of products could saturate. */
static void check_bytes(const nn_kernels *kernels, int rows, int columns, const float *scales)
{
    enum { WORDS = 5, BYTES = 4 * WORDS, ZERO = 37 };
    int width = (int)round_up(columns, kernels->lanes),
        shares = scales ? (int)divide_up(UINT8_MAX, kernels->max_weight) : 1;
    uint8_t a[MAX_ROWS * BYTES], c[MAX_ROWS * STRIDE];
    float b[BYTES * STRIDE], panel[(PANEL_HEADER_ROWS + 4 * WORDS) * STRIDE];
    uint64_t seed = 8;
    for (int i = 0; i < MAX_ROWS * BYTES; i++)
        a[i] = i < BYTES ? UINT8_MAX : (uint8_t)random_next(&seed);
    for (int i = 0; i < BYTES * width; i++)
        b[i] = (float)(random_next(&seed) % 256) * (i % width % 2 ? -0.01F : 0.01F);
    memset(c, 99, sizeof c);
    kernels->quantise_panel(b, BYTES, columns, scales, shares, panel);
    nn_finish finish = {.slope = 1, .low = -128 * 9, .high = 127 * 9, .quantiser = quantiser_of(9, 128)};
    kernels->multiply_bytes(&(nn_product){a, BYTES, &(int64_t){0}, 1, WORDS, panel, c, STRIDE, rows, columns, &finish,
                                          NULL, quantiser_of(0.25F, ZERO), shares});
    for (int at = 0; at < MAX_ROWS * STRIDE; at++) {
        int row = at / STRIDE, column = at % STRIDE;
        double sum = 0;
        for (int k = 0; k < BYTES && column < columns; k++)
            sum +=
                (a[row * BYTES + k] - ZERO) * 0.25 * panel[column] * rintf(b[k * width + column] * (1 / panel[column]));
        assert_near(c[at], row < rows && column < columns ? CLAMP(sum / 9 + 128, 0, 255) : 99, 0.501);
    }
}

static void products_of_bytes_are_exact_and_write_only_their_own_cells(void **state)
{
    const nn_kernels *kernels = *state;
    float scales[STRIDE];
    for (int i = 0; i < STRIDE; i++)
        scales[i] = 0.01F;
    for (int rows = 1; rows <= MAX_ROWS; rows++) {
        for (int columns = 1; columns <= kernels->panel_width; columns++)
            check_bytes(kernels, rows, columns, columns % 2 ? scales : NULL);
    }
}

/* Every channel is alike, and the patch has the signs that make one point as large as it can be. */
static void check_largest_point(const nn_kernels *kernels, const conv_weights *conv, const float *weights, int point)
{
    enum { ROOM = 256 };
    static const int signs[WINOGRAD_PATCH][WINOGRAD_PATCH] = {{1, 0, -1, 0, 1, 0},  {0, -1, -1, 1, 1, 0},
                                                              {0, 1, -1, -1, 1, 0}, {0, -1, -1, 1, 1, 0},
                                                              {0, 1, -1, -1, 1, 0}, {0, 1, 0, -1, 0, 1}};
    static uint8_t patch[WINOGRAD_POINTS][ROOM + NN_BYTES_SLACK];
    static float points[WINOGRAD_POINTS][ROOM], sums[WINOGRAD_POINTS][16], tile[4][4];
    const void *pixels[WINOGRAD_POINTS];
    for (int i = 0; i < WINOGRAD_POINTS; i++)
        pixels[i] = memset(patch[i], signs[point / 6][i / 6] * signs[point % 6][i % 6] > 0 ? UINT8_MAX : 0, ROOM);
    kernels->winograd_input_bytes(pixels, conv->quantiser.zero_point, conv->inputs, (float *)points, ROOM);
    for (int i = 0; i < WINOGRAD_POINTS; i++) {
        const float *panel = conv->phases->panels + i * winograd_point_rows(conv) * kernels->lanes;
        kernels->multiply_shorts(&(nn_product){points[i], 0, &(int64_t){0}, 1, divide_up(conv->inputs, 2), panel,
                                               sums[i], 0, 1, .columns = 1});
    }
    kernels->winograd_output((float *)sums, 16, 1, &(nn_tile){(float *)tile, 4, 1, 4, 4}, &NN_NO_FINISH);
    for (int at = 0; at < 16; at++) {
        double sum = 0;
        for (int k = 0; k < 9 * conv->inputs; k++) {
            int tap = k / (int)conv->inputs, byte = patch[(at / 4 + tap / 3) * WINOGRAD_PATCH + at % 4 + tap % 3][0];
            sum += weights[k] * (float)(byte - conv->quantiser.zero_point) * conv->quantiser.scale;
        }
        assert_near(tile[at / 4][at % 4], sum, 4);
    }
}

static void winograd_on_bytes_cannot_overflow(void **state)
{
    enum { INPUTS = 255 };
    nn_graph graph = {.kernels = *state};
    float weights[9 * INPUTS];
    fill(weights, COUNT_OF(weights), 9);
    for (size_t i = 0; i < COUNT_OF(weights); i++)
        weights[i] = 0.3F * weights[i] + (i < INPUTS ? 1.0F : 0.1F);
    for (int zero_point = 0; zero_point <= UINT8_MAX; zero_point += UINT8_MAX) {
        conv_weights conv = {
            .quantiser = quantiser_of(0.01F, zero_point), .inputs = INPUTS, .outputs = 1, .phases = &(conv_phase){0}};
        assert_int_equal(winograd_pack(&graph, weights, &conv, &(percept_error){0}), PERCEPT_OK);
        for (int point = 0; point < WINOGRAD_POINTS; point++)
            check_largest_point(graph.kernels, &conv, weights, point);
    }
    arena_clear(&graph.arena);
}

static void approximate_functions_stay_near_libm_and_finite(void **state)
{
    const nn_kernels *kernels = *state;
    float in[1003] = {-1e30F, 1e30F}, sigmoid[COUNT_OF(in)], tangent[COUNT_OF(in)], error[COUNT_OF(in)];
    for (size_t i = 2; i < COUNT_OF(in); i++)
        in[i] = powf(((float)i - 502) / 100, 3);
    kernels->unary(NN_SIGMOID, 0, 0, in, sigmoid, COUNT_OF(in));
    kernels->unary(NN_TANH, 0, 0, in, tangent, COUNT_OF(in));
    kernels->unary(NN_ERF, 0, 0, in, error, COUNT_OF(in));
    for (size_t i = 0; i < COUNT_OF(in); i++) {
        double x = in[i];
        assert_near(sigmoid[i], 1 / (1 + exp(-x)), 1e-6);
        assert_near(tangent[i], tanh(x), 1e-6);
        assert_near(error[i], erf(x), 1e-6);
    }
}

static void values_over_a_threshold_are_found_to_the_last_and_no_further(void **state)
{
    const nn_kernels *kernels = *state;
    float values[37];
    int places[COUNT_OF(values)], expected = 0;
    fill(values, COUNT_OF(values), 7);
    int count = kernels->find_above(values, COUNT_OF(values), -0.3F, places);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (values[i] > -0.3F)
            assert_int_equal(places[expected++], i);
    }
    assert_int_equal(count, expected);
}

int main(void)
{
    int failures = 0;
    for (const char *const *name = nn_kernel_names + 2; *name; name++) {
        void *kernels = (void *)nn_kernels_named(*name);
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(products_of_every_edge_size_write_only_their_own_cells, kernels),
            cmocka_unit_test_prestate(winograd_equals_a_direct_convolution, kernels),
            cmocka_unit_test_prestate(products_of_bytes_are_exact_and_write_only_their_own_cells, kernels),
            cmocka_unit_test_prestate(winograd_on_bytes_cannot_overflow, kernels),
            cmocka_unit_test_prestate(approximate_functions_stay_near_libm_and_finite, kernels),
            cmocka_unit_test_prestate(values_over_a_threshold_are_found_to_the_last_and_no_further, kernels),
        };
        failures += kernels ? cmocka_run_group_tests_name(*name, tests, NULL, NULL) : 0;
    }
    return failures;
}
