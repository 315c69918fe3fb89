/* Both steps resample a small patch around the keypoint, so that their cost does not grow with its scale. */
#include "tasks/place/local/sift_descriptor.h"

#include "core/vectorised.h"

#include <math.h>
#include <string.h>

enum { ANGLE_BINS = 36, ANGLE_SIDE = 11, CELLS = 4, CELL_SIDE = 4, SIDE = CELLS * CELL_SIDE, DIRECTIONS = 8 };
static const float SAMPLE_STEP = 0.8F; /* in scales */
static const float SECOND_PEAK = 0.8F; /* of the first, for a second orientation */
static const float LEVELS_A_UNIT = 64; /* of a stored component; unit length makes their mean about 0.08 */

/* Bilinear. Beyond the picture's edges, its last pixels repeat. */
INLINE void sample_patch(const grey_image *level, float u, float v, float step, float angle, int side,
                         float *restrict patch)
{
    enum { MAX_SAMPLES = (SIDE + 2) * (SIDE + 2) };
    const int width = level->width;
    const float cosine = step * cosf(angle), sine = step * sinf(angle), middle = (float)(side - 1) / 2,
                right = (float)width - 1.001F, bottom = (float)level->height - 1.001F;
    float across[MAX_SAMPLES], down[MAX_SAMPLES], upper[MAX_SAMPLES][2], lower[MAX_SAMPLES][2];
    int at[MAX_SAMPLES];
    for (int k = 0; k < side * side; k++) {
        float row = (float)(int)(((float)k + 0.5F) * (1 / (float)side)), x = (float)k - row * (float)side - middle,
              y = row - middle;
        across[k] = CLAMP(u + cosine * x - sine * y, 0, right);
        down[k] = CLAMP(v + sine * x + cosine * y, 0, bottom);
    }
    for (int k = 0; k < side * side; k++) {
        int column = (int)across[k], row = (int)down[k];
        at[k] = row * width + column;
        across[k] -= (float)column;
        down[k] -= (float)row;
    }
    for (int k = 0; k < side * side; k++) {
        memcpy(upper[k], level->values + at[k], sizeof *upper);
        memcpy(lower[k], level->values + at[k] + width, sizeof *lower);
    }
    for (int k = 0; k < side * side; k++) {
        float top = upper[k][0] + across[k] * (upper[k][1] - upper[k][0]);
        patch[k] = top + down[k] * (lower[k][0] + across[k] * (lower[k][1] - lower[k][0]) - top);
    }
}

/* atan2 in turns, from 0 to 1, to within a quarter of a degree and several times as fast. */
INLINE float direction_of(float x, float y)
{
    float across = fabsf(x), down = fabsf(y), ratio = MIN(across, down) / (MAX(across, down) + 1e-12F);
    float turns = ratio * (0.125F + 0.04345F * (1 - ratio));
    turns = down > across ? 0.25F - turns : turns;
    turns = x < 0 ? 0.5F - turns : turns;
    return y < 0 ? 1 - turns : turns;
}

VECTORISED static void fill_angle_histogram(const grey_image *level, float u, float v, float scale,
                                            float smooth[ANGLE_BINS])
{
    enum { STRIDE = ANGLE_SIDE + 2, INNER = STRIDE * ANGLE_SIDE - 2, SPREAD = 3 };
    static const float window[ANGLE_SIDE] = {0.08F, 0.2F, 0.41F, 0.67F, 0.9F, 1, 0.9F, 0.67F, 0.41F, 0.2F, 0.08F};
    float patch[STRIDE * STRIDE], lengths[INNER], angles[INNER], bins[ANGLE_BINS + 2] = {0},
                                                                                   wrapped[ANGLE_BINS + 2 * SPREAD];
    sample_patch(level, u, v, SAMPLE_STEP * scale, 0, STRIDE, patch);
    for (int k = 0; k < INNER; k++) {
        float x = patch[k + STRIDE + 2] - patch[k + STRIDE], y = patch[k + 2 * STRIDE + 1] - patch[k + 1];
        lengths[k] = sqrtf(x * x + y * y);
        angles[k] = ANGLE_BINS * direction_of(x, y);
    }
    for (int j = 0; j < ANGLE_SIDE; j++) {
        for (int i = 0; i < ANGLE_SIDE; i++) {
            float weight = window[i] * window[j] * lengths[j * STRIDE + i], at = angles[j * STRIDE + i];
            int bin = (int)at;
            bins[bin] += weight * ((float)bin + 1 - at);
            bins[bin + 1] += weight * (at - (float)bin);
        }
    }
    bins[0] += bins[ANGLE_BINS];
    bins[1] += bins[ANGLE_BINS + 1];
    for (int i = 0; i < ANGLE_BINS + 2 * SPREAD; i++)
        wrapped[i] = bins[(i + ANGLE_BINS - SPREAD) % ANGLE_BINS];
    for (int i = 0; i < ANGLE_BINS; i++) {
        float sum = 0;
        for (int k = -SPREAD; k <= SPREAD; k++)
            sum += (float)(SPREAD + 1 - MAX(k, -k)) * wrapped[i + SPREAD + k];
        smooth[i] = sum;
    }
}

int sift_orient(const grey_image *level, float u, float v, float scale, float angles[SIFT_MAX_ANGLES])
{
    float bins[ANGLE_BINS], heights[SIFT_MAX_ANGLES] = {0};
    fill_angle_histogram(level, u, v, scale, bins);
    angles[0] = 0;
    for (int i = 0; i < ANGLE_BINS; i++) {
        float before = bins[(i + ANGLE_BINS - 1) % ANGLE_BINS], after = bins[(i + 1) % ANGLE_BINS];
        if (bins[i] <= before || bins[i] < after || bins[i] <= heights[1])
            continue;
        int rank = bins[i] <= heights[0];
        heights[1] = heights[0];
        angles[1] = angles[0];
        heights[rank] = bins[i];
        angles[rank] =
            ((float)i + (before - after) / (2 * (before - 2 * bins[i] + after))) * 2 * (float)M_PI / ANGLE_BINS;
    }
    return heights[1] > SECOND_PEAK * heights[0] ? 2 : 1;
}

/* For each sample along one axis, its linear weight in each cell, times a Gaussian window. */
static const float POOLING[SIDE][CELLS] = {
    {0.40F, 0, 0, 0},     {0.63F, 0, 0, 0},     {0.69F, 0.10F, 0, 0}, {0.53F, 0.32F, 0, 0},
    {0.34F, 0.57F, 0, 0}, {0.12F, 0.83F, 0, 0}, {0, 0.86F, 0.12F, 0}, {0, 0.62F, 0.37F, 0},
    {0, 0.37F, 0.62F, 0}, {0, 0.12F, 0.86F, 0}, {0, 0, 0.83F, 0.12F}, {0, 0, 0.57F, 0.34F},
    {0, 0, 0.32F, 0.53F}, {0, 0, 0.10F, 0.69F}, {0, 0, 0, 0.63F},     {0, 0, 0, 0.40F},
};

INLINE void pool_gradients(float patch[SIDE + 2][SIDE + 2], float cells[CELLS][CELLS * DIRECTIONS])
{
    const float diagonal = (float)M_SQRT1_2;
    const float cosines[] = {1, diagonal, 0, -diagonal, -1, -diagonal, 0, diagonal},
                sines[] = {0, diagonal, 1, diagonal, 0, -diagonal, -1, -diagonal};
    for (int j = 0; j < SIDE; j++) {
        float x[SIDE], y[SIDE], least[SIDE], row[CELLS * DIRECTIONS];
        LOOP_AS_VECTORS
        for (int i = 0; i < SIDE; i++) {
            x[i] = patch[j + 1][i + 2] - patch[j + 1][i];
            y[i] = patch[j + 2][i + 1] - patch[j][i + 1];
            least[i] = diagonal * sqrtf(x[i] * x[i] + y[i] * y[i]);
        }
        LOOP_AS_VECTORS
        for (int k = 0; k < DIRECTIONS; k++) {
            float sums[CELLS] = {0};
#pragma GCC unroll 16
            for (int i = 0; i < SIDE; i++) {
                /* A gradient counts for the two directions that are within 45 degrees of it. */
                float excess = MAX(x[i] * cosines[k] + y[i] * sines[k] - least[i], 0);
                for (int cell = 0; cell < CELLS; cell++)
                    sums[cell] = POOLING[i][cell] > 0 ? sums[cell] + POOLING[i][cell] * excess : sums[cell];
            }
            for (int cell = 0; cell < CELLS; cell++)
                row[cell * DIRECTIONS + k] = sums[cell];
        }
        for (int cell = 0; cell < CELLS; cell++) {
            for (int k = 0; k < CELLS * DIRECTIONS; k++)
                cells[cell][k] += POOLING[j][cell] * row[k];
        }
    }
}

VECTORISED void sift_describe(const grey_image *level, float u, float v, float scale, float angle,
                              uint8_t packed[SIFT_BYTES])
{
    union {
        float rows[SIDE + 2][SIDE + 2], all[(SIDE + 2) * (SIDE + 2)];
    } patch;
    union {
        float cells[CELLS][CELLS * DIRECTIONS], all[SIFT_DIMENSIONS];
    } histogram = {0};
    sample_patch(level, u, v, SAMPLE_STEP * scale, angle, SIDE + 2, patch.all);
    pool_gradients(patch.rows, histogram.cells);
    for (int i = 0; i < SIFT_DIMENSIONS; i++)
        histogram.all[i] = sqrtf(histogram.all[i]);
    float factor = LEVELS_A_UNIT / sqrtf(vector_dot(histogram.all, histogram.all, SIFT_DIMENSIONS) + 1e-6F);
    int levels[SIFT_DIMENSIONS];
    for (int i = 0; i < SIFT_DIMENSIONS; i++)
        levels[i] = (int)MIN(factor * histogram.all[i] + 0.5F, 15);
    for (int i = 0; i < SIFT_BYTES; i++)
        packed[i] = (uint8_t)(levels[2 * i] | levels[2 * i + 1] << 4);
}

/* The orientation's axis stays, so rows of cells and the directions are reversed. */
void sift_mirror(const uint8_t descriptor[SIFT_BYTES], uint8_t mirrored[SIFT_BYTES])
{
    enum { ROW = CELLS * DIRECTIONS };
    memset(mirrored, 0, SIFT_BYTES);
    for (int i = 0; i < SIFT_DIMENSIONS; i++) {
        int from = (CELLS - 1 - i / ROW) * ROW + i % ROW / DIRECTIONS * DIRECTIONS +
                   (DIRECTIONS - i % DIRECTIONS) % DIRECTIONS;
        mirrored[i / 2] |= (uint8_t)((descriptor[from / 2] >> from % 2 * 4 & 15) << i % 2 * 4);
    }
}

VECTORISED void sift_unpack(uint8_t (*descriptors)[SIFT_BYTES], int count, float (*rows)[SIFT_DIMENSIONS])
{
    for (int k = 0; k < count; k++) {
        int square = 1;
        /* Even components first: any order gives the same cosines, and this one vectorises. */
        for (int i = 0; i < SIFT_BYTES; i++) {
            int16_t low = (int16_t)(descriptors[k][i] & 15), high = (int16_t)(descriptors[k][i] >> 4);
            square += low * low + high * high;
            rows[k][i] = low;
            rows[k][SIFT_BYTES + i] = high;
        }
        float factor = 1 / sqrtf((float)square);
        for (int i = 0; i < SIFT_DIMENSIONS; i++)
            rows[k][i] *= factor;
    }
}
