/* Both steps resample a small patch around the keypoint, so that their cost does not grow with its scale. */
#include "tasks/place/local/sift_descriptor.h"

#include "core/quad.h"

#include <math.h>
#include <string.h>

enum { ANGLE_BINS = 36, ANGLE_SIDE = 11, CELLS = 4, CELL_SIDE = 4, SIDE = CELLS * CELL_SIDE, DIRECTIONS = 8 };
static const float SAMPLE_STEP = 0.8F; /* in scales */
static const float SECOND_PEAK = 0.8F; /* of the first, for a second orientation */
static const float LEVELS_A_UNIT = 64; /* of a stored component; unit length makes their mean about 0.08 */

static void sample_patch(const grey_image *level, float u, float v, float step, float angle, int side, float *patch)
{
    float cosine = step * cosf(angle), sine = step * sinf(angle), middle = (float)(side - 1) / 2;
    for (int j = 0; j < side; j++) {
        for (int i = 0; i < side; i++) {
            float x = (float)i - middle, y = (float)j - middle;
            *patch++ = grey_sample(level, u + cosine * x - sine * y, v + sine * x + cosine * y);
        }
    }
}

/* atan2 in turns, from 0 to 1, to within a quarter of a degree and several times as fast. */
static float direction_of(float x, float y)
{
    float across = fabsf(x), down = fabsf(y), ratio = MIN(across, down) / (MAX(across, down) + 1e-12F);
    float turns = ratio * (0.125F + 0.04345F * (1 - ratio));
    turns = down > across ? 0.25F - turns : turns;
    turns = x < 0 ? 0.5F - turns : turns;
    return y < 0 ? 1 - turns : turns;
}

static void fill_angle_histogram(const grey_image *level, float u, float v, float scale, float smooth[ANGLE_BINS])
{
    static const float window[ANGLE_SIDE] = {0.08F, 0.2F, 0.41F, 0.67F, 0.9F, 1, 0.9F, 0.67F, 0.41F, 0.2F, 0.08F};
    float patch[ANGLE_SIDE + 2][ANGLE_SIDE + 2], bins[ANGLE_BINS] = {0};
    sample_patch(level, u, v, SAMPLE_STEP * scale, 0, ANGLE_SIDE + 2, patch[0]);
    for (int j = 0; j < ANGLE_SIDE; j++) {
        for (int i = 0; i < ANGLE_SIDE; i++) {
            float x = patch[j + 1][i + 2] - patch[j + 1][i], y = patch[j + 2][i + 1] - patch[j][i + 1];
            float weight = window[i] * window[j] * sqrtf(x * x + y * y), at = ANGLE_BINS * direction_of(x, y);
            int bin = (int)at;
            bins[bin % ANGLE_BINS] += weight * ((float)bin + 1 - at);
            bins[(bin + 1) % ANGLE_BINS] += weight * (at - (float)bin);
        }
    }
    for (int i = 0; i < ANGLE_BINS; i++) {
        smooth[i] = 0;
        for (int k = -3; k <= 3; k++)
            smooth[i] += (float)(4 - MAX(k, -k)) * bins[(i + k + ANGLE_BINS) % ANGLE_BINS];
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

static void pool_gradients(const float patch[SIDE + 2][SIDE + 2], quad cells[CELLS][CELLS][2])
{
    const float diagonal = (float)M_SQRT1_2;
    const quad cosines = {1, diagonal, 0, -diagonal}, sines = {0, diagonal, 1, diagonal}, zero = {0};
    for (int j = 0; j < SIDE; j++) {
        quad row[CELLS][2] = {0};
        for (int i = 0; i < SIDE; i++) {
            float x = patch[j + 1][i + 2] - patch[j + 1][i], y = patch[j + 2][i + 1] - patch[j][i + 1];
            /* A gradient counts for the two directions that are within 45 degrees of it. */
            quad along = x * cosines + y * sines;
            float least = diagonal * sqrtf(x * x + y * y);
            quad forward = quad_max(along - least, zero), backward = quad_max(-along - least, zero);
            for (int cell = 0; cell < CELLS; cell++) {
                row[cell][0] += POOLING[i][cell] * forward;
                row[cell][1] += POOLING[i][cell] * backward;
            }
        }
        for (int k = 0; k < CELLS * CELLS * 2; k++)
            cells[k / (2 * CELLS)][k / 2 % CELLS][k % 2] += POOLING[j][k / (2 * CELLS)] * row[k / 2 % CELLS][k % 2];
    }
}

void sift_describe(const grey_image *level, float u, float v, float scale, float angle, uint8_t packed[SIFT_BYTES])
{
    float patch[SIDE + 2][SIDE + 2], sum = 1e-6F;
    union {
        quad cells[CELLS][CELLS][2];
        float all[CELLS * CELLS * DIRECTIONS];
    } histogram = {0};
    sample_patch(level, u, v, SAMPLE_STEP * scale, angle, SIDE + 2, patch[0]);
    pool_gradients(patch, histogram.cells);
    for (int i = 0; i < SIFT_DIMENSIONS; i++)
        sum += histogram.all[i];
    int levels[SIFT_DIMENSIONS];
    for (int i = 0; i < SIFT_DIMENSIONS; i++)
        levels[i] = (int)MIN(LEVELS_A_UNIT * sqrtf(histogram.all[i] / sum) + 0.5F, 15);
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

void sift_unpack(uint8_t (*descriptors)[SIFT_BYTES], int count, float (*rows)[SIFT_DIMENSIONS])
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
