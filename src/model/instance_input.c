#include "model/instance_input.h"

#include "core/job.h"
#include "geometry/plane_sums.h"

#include <string.h>

enum { VALID = 3, NORMAL, RELIEF = NORMAL + 2, HEIGHT = RELIEF + 2, CHANNELS };
enum { PLANE_HYPOTHESES = 256, PLANE_STEP = 8 /* pixels between the readings that vote */ };

/* Scales are the share of the range that gives a channel 0.5. */
static const struct {
    int radius;
    float scale;
} RELIEFS[] = {{2, 0.004F}, {10, 0.008F}};
static const float PLANE_SCALE = 0.02F;
static const double PLANE_TOLERANCE = 0.008; /* of the range */

/* At the network's pixels. A plane's inverse depth is linear in the pixel, so planes have no relief. */
typedef struct {
    int width, height;
    float *inverse; /* 1/m; 0 at a hole */
} inverse_depth;

typedef struct {
    int first, end;
} span;

static span span_under(int index, double scale, int size)
{
    int length = (int)CLAMP(lround(1 / scale), 1, size);
    int first = (int)CLAMP(lround((index + 0.5) / scale - length / 2.0), 0, size - length);
    return (span){first, first + length};
}

static percept_status resample_depth(percept_job *job, const percept_depth *depth, const resampling *how,
                                     inverse_depth *grid)
{
    *grid = (inverse_depth){how->width, how->height, job_alloc(job, (size_t)how->width * how->height, sizeof(float))};
    span *columns = job_alloc(job, how->width, sizeof *columns);
    if (!grid->inverse || !columns)
        return job_failure(job);
    for (int i = 0; i < how->width; i++)
        columns[i] = span_under(i, how->scale_u, depth->width);
    for (int j = 0; j < how->height; j++) {
        span rows = span_under(j, how->scale_v, depth->height);
        for (int i = 0; i < how->width; i++) {
            float sum = 0, count = 0;
            for (int v = rows.first; v < rows.end; v++) {
                const float *row = depth->metres + (size_t)v * depth->width;
                for (int u = columns[i].first; u < columns[i].end; u++) {
                    sum += row[u];
                    count += (float)(row[u] > 0);
                }
            }
            grid->inverse[(size_t)j * how->width + i] = sum > 1e-6F ? count / sum : 0;
        }
    }
    job_release(job, columns);
    return PERCEPT_OK;
}

static bool is_on(vec3 plane, vec3 reading)
{
    return fabs(plane.x * reading.x + plane.y * reading.y + plane.z - reading.z) < PLANE_TOLERANCE * reading.z;
}

/* RANSAC over (u, v, inverse depth). Unlike the scene's support, this is the plane that the network was trained with:
 * whatever most readings lie on, be it a wall or a lid. */
static vec3 dominant_plane(const vec3 *readings, int count)
{
    vec3 best = {0, 0, readings[0].z};
    uint64_t random = 0;
    for (int i = 0, most = 0; i < PLANE_HYPOTHESES; i++) {
        vec3 a = readings[random_next(&random) % count], b = readings[random_next(&random) % count];
        vec3 normal = vec3_cross(vec3_subtract(b, a), vec3_subtract(readings[random_next(&random) % count], a));
        if (normal.z == 0)
            continue;
        vec3 plane = {-normal.x / normal.z, -normal.y / normal.z, vec3_dot(normal, a) / normal.z};
        int inliers = 0;
        for (int k = 0; k < count; k++)
            inliers += is_on(plane, readings[k]);
        best = inliers > most ? plane : best;
        most = MAX(most, inliers);
    }
    for (int round = 0; round < 2; round++) {
        plane_sums sums = {0};
        for (int k = 0; k < count; k++) {
            if (is_on(best, readings[k]))
                plane_sums_add(&sums, readings[k].x, readings[k].y, readings[k].z);
        }
        plane_sums_solve(&sums, &best, &(double){0});
    }
    return best;
}

static float squashed(float value, float scale)
{
    return value / (fabsf(value) + scale);
}

static percept_status add_heights(percept_job *job, const inverse_depth *grid, float *input)
{
    vec3 *readings =
        job_alloc(job, divide_up(grid->width, PLANE_STEP) * divide_up(grid->height, PLANE_STEP), sizeof *readings);
    if (!readings)
        return job_failure(job);
    int count = 0;
    for (int v = 0; v < grid->height; v += PLANE_STEP) {
        for (int u = 0; u < grid->width; u += PLANE_STEP) {
            readings[count] = (vec3){u, v, grid->inverse[(size_t)v * grid->width + u]};
            count += readings[count].z > 0;
        }
    }
    vec3 plane = count ? dominant_plane(readings, count) : (vec3){0};
    for (int v = 0; v < grid->height && count; v++) {
        for (size_t u = 0, at = (size_t)v * grid->width; u < (size_t)grid->width; u++, at++) {
            float expected = (float)(plane.x * (double)u + plane.y * v + plane.z);
            if (grid->inverse[at] > 0)
                input[at * CHANNELS + HEIGHT] = squashed(1 - expected / grid->inverse[at], PLANE_SCALE);
        }
    }
    job_release(job, readings);
    return PERCEPT_OK;
}

static float difference_across(const float *at, ptrdiff_t step)
{
    return at[step] > 0 && at[-step] > 0 ? at[step] - at[-step] : 0;
}

/* The focal lengths are in the grid's pixels. */
static void add_normals(const inverse_depth *grid, float fx, float fy, float *input)
{
    const float *at = grid->inverse;
    for (int v = 0; v < grid->height; v++) {
        for (int u = 0; u < grid->width; u++, at++, input += CHANNELS) {
            if (*at == 0)
                continue;
            float du = u > 0 && u < grid->width - 1 ? difference_across(at, 1) * fx / 2 : 0;
            float dv = v > 0 && v < grid->height - 1 ? difference_across(at, grid->width) * fy / 2 : 0;
            float length = sqrtf(*at * *at + du * du + dv * dv) + 1e-20F;
            input[VALID] = 1;
            input[NORMAL] = du / length;
            input[NORMAL + 1] = dv / length;
        }
    }
}

typedef struct {
    double sum, count;
} window_total;

/* How far each reading stands out from the mean of those round it, by a summed-area table. */
static percept_status add_reliefs(percept_job *job, const inverse_depth *grid, float *input)
{
    size_t stride = (size_t)grid->width + 1;
    window_total *table = job_zeroed(job, stride * (grid->height + 1), sizeof *table);
    if (!table)
        return job_failure(job);
    for (int v = 0; v < grid->height; v++) {
        window_total row = {0}, *above = table + v * stride + 1;
        for (int u = 0; u < grid->width; u++) {
            float value = grid->inverse[(size_t)v * grid->width + u];
            row = (window_total){row.sum + value, row.count + (value > 0)};
            above[stride + u] = (window_total){above[u].sum + row.sum, above[u].count + row.count};
        }
    }
    for (int v = 0; v < grid->height; v++) {
        for (size_t k = 0; k < COUNT_OF(RELIEFS); k++) {
            int radius = RELIEFS[k].radius;
            const window_total *top = table + MAX(v - radius, 0) * stride;
            const window_total *bottom = table + MIN(v + radius + 1, grid->height) * stride;
            for (int u = 0; u < grid->width; u++) {
                size_t at = (size_t)v * grid->width + u;
                int left = MAX(u - radius, 0), right = MIN(u + radius + 1, grid->width);
                float sum = (float)(bottom[right].sum - bottom[left].sum - top[right].sum + top[left].sum);
                float count = (float)(bottom[right].count - bottom[left].count - top[right].count + top[left].count);
                if (grid->inverse[at] > 0)
                    input[at * CHANNELS + RELIEF + k] =
                        squashed(1 - sum / (count * grid->inverse[at]), RELIEFS[k].scale);
            }
        }
    }
    job_release(job, table);
    return PERCEPT_OK;
}

percept_status instance_input(percept_job *job, const picture_network *network, const percept_frame *frame,
                              const resampling *how, nn_array *input)
{
    size_t pixels = (size_t)how->width * how->height;
    *input = (nn_array){4, {1, CHANNELS, how->height, how->width}, job_zeroed(job, pixels, CHANNELS * sizeof(float))};
    if (!input->data)
        return job_failure(job);
    if (frame->image.rgb) {
        float *colours;
        TRY(network_colours(job, network, &frame->image, how, &colours));
        for (size_t i = 0; i < pixels; i++)
            memcpy(input->data + i * CHANNELS, colours + 3 * i, 3 * sizeof *colours);
        job_release(job, colours);
    }
    if (frame->depth.metres) {
        inverse_depth grid;
        TRY(resample_depth(job, &frame->depth, how, &grid));
        add_normals(&grid, (float)(frame->camera.fx * how->scale_u), (float)(frame->camera.fy * how->scale_v),
                    input->data);
        TRY(add_reliefs(job, &grid, input->data));
        TRY(add_heights(job, &grid, input->data));
        job_release(job, grid.inverse);
    }
    return PERCEPT_OK;
}
