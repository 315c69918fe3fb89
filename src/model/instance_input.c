#include "model/instance_input.h"

#include "core/job.h"
#include "core/pool.h"
#include "core/vectorised.h"
#include "geometry/plane_sums.h"

enum { VALID = 3, NORMAL, RELIEF = NORMAL + 2, HEIGHT = RELIEF + 2, CHANNELS };
enum { PLANE_HYPOTHESES = 256, PLANE_STEP = 8 /* pixels between the readings that vote */ };
enum { MARGIN = 10 /* the larger relief's radius */, RUN = 128 /* pixels that are described at once */ };

/* Scales are the share of the range that gives a channel 0.5. */
static const struct {
    int radius;
    float scale;
} RELIEFS[] = {{2, 0.004F}, {MARGIN, 0.008F}};
static const float PLANE_SCALE = 0.02F;
static const float PLANE_TOLERANCE = 0.008F; /* of the range */

/* At the network's pixels. A plane's inverse depth is linear in the pixel, so planes have no relief. */
typedef struct {
    const percept_depth *depth;
    const resampling *how;
    int length, *columns; /* the side of the square of readings under a pixel, and where each column's starts */
    float *inverse;       /* 1/m; 0 at a hole and in a border of one pixel */
    double *sums; /* summed-area tables of those, and of their number, which run on for MARGIN columns each way */
    int *counts;
    vec3 plane;   /* the dominant one's inverse depth is x u + y v + z */
    float fx, fy; /* in these pixels */
    float *colours, *input;
} input_maker;

static float *inverse_row(const input_maker *work, int v)
{
    return work->inverse + (size_t)(v + 1) * (work->how->width + 2) + 1;
}

/* Where the tables have the totals above row v and left of column 0. */
static size_t table_row(const input_maker *work, int v)
{
    return (size_t)CLAMP(v, 0, work->how->height) * (work->how->width + 2 * MARGIN + 1) + MARGIN;
}

/* The first of the `length` pixels under one of the network's. */
static int first_under(int index, double scale, int length, int size)
{
    return (int)CLAMP((index + 0.5) / scale - length / 2.0 + 0.5, 0, size - length);
}

INLINE float mean_inverse(const float *corner, size_t stride, int length)
{
    float sum = 0, count = 0;
    for (int v = 0; v < length; v++) {
        for (int u = 0; u < length; u++) {
            sum += corner[v * stride + u];
            count += (float)(corner[v * stride + u] > 0);
        }
    }
    return sum > 1e-6F ? count / sum : 0;
}

static void resample_depth(void *context, pool_part part)
{
    const input_maker *work = context;
    const percept_depth *depth = work->depth;
    const resampling *how = work->how;
    int length = work->length;
    for (int j = (int)part_begin(part, how->height); j < part_end(part, how->height); j++) {
        const float *row = depth->metres + (size_t)first_under(j, how->scale_v, length, depth->height) * depth->width;
        float *inverse = inverse_row(work, j);
        for (int i = 0; i < how->width; i++) {
            const float *corner = row + work->columns[i];
            /* The same call, but compiled without loops for the commonest size. */
            inverse[i] =
                length == 2 ? mean_inverse(corner, depth->width, 2) : mean_inverse(corner, depth->width, length);
        }
    }
}

static void fill_tables(const input_maker *work)
{
    int width = work->how->width;
    for (int v = 0; v < work->how->height; v++) {
        const float *inverse = inverse_row(work, v);
        size_t above = table_row(work, v) + 1, at = table_row(work, v + 1) + 1;
        double sum = 0;
        for (int u = 0, count = 0; u < width + MARGIN; u++) {
            float value = inverse[MIN(u, width)];
            sum += value;
            count += value > 0;
            work->sums[at + u] = work->sums[above + u] + sum;
            work->counts[at + u] = work->counts[above + u] + count;
        }
    }
}

typedef struct {
    float *u, *v, *inverse;
    int count;
} readings;

INLINE bool is_on(const readings *all, int k, float x, float y, float z)
{
    return fabsf(x * all->u[k] + y * all->v[k] + z - all->inverse[k]) < PLANE_TOLERANCE * all->inverse[k];
}

VECTORISED static int count_inliers(readings all, vec3 plane)
{
    int inliers = 0;
    for (int k = 0; k < all.count; k++)
        inliers += is_on(&all, k, (float)plane.x, (float)plane.y, (float)plane.z);
    return inliers;
}

static vec3 random_reading(const readings *all, uint64_t *random)
{
    size_t k = random_next(random) % all->count;
    return (vec3){all->u[k], all->v[k], all->inverse[k]};
}

/* RANSAC over (u, v, inverse depth). Unlike the scene's support, this is the plane that the network was trained with:
 * whatever most readings lie on, be it a wall or a lid. */
static vec3 dominant_plane(const readings *all)
{
    vec3 best = {0, 0, all->inverse[0]};
    uint64_t random = 0;
    for (int i = 0, most = 0; i < PLANE_HYPOTHESES; i++) {
        vec3 a = random_reading(all, &random), b = random_reading(all, &random), c = random_reading(all, &random);
        vec3 normal = vec3_cross(vec3_subtract(b, a), vec3_subtract(c, a));
        if (normal.z == 0)
            continue;
        vec3 plane = {-normal.x / normal.z, -normal.y / normal.z, vec3_dot(normal, a) / normal.z};
        int inliers = count_inliers(*all, plane);
        best = inliers > most ? plane : best;
        most = MAX(most, inliers);
    }
    for (int round = 0; round < 2; round++) {
        plane_sums sums = {0};
        for (int k = 0; k < all->count; k++) {
            if (is_on(all, k, (float)best.x, (float)best.y, (float)best.z))
                plane_sums_add(&sums, all->u[k], all->v[k], all->inverse[k]);
        }
        plane_sums_solve(&sums, &best, &(double){0});
    }
    return best;
}

static percept_status find_plane(percept_job *job, input_maker *work)
{
    size_t most = divide_up(work->how->width, PLANE_STEP) * divide_up(work->how->height, PLANE_STEP);
    float *values = job_alloc(job, most, 3 * sizeof *values);
    if (!values)
        return job_failure(job);
    readings all = {values, values + most, values + 2 * most, 0};
    for (int v = 0; v < work->how->height; v += PLANE_STEP) {
        for (int u = 0; u < work->how->width; u += PLANE_STEP) {
            all.u[all.count] = (float)u;
            all.v[all.count] = (float)v;
            all.inverse[all.count] = inverse_row(work, v)[u];
            all.count += all.inverse[all.count] > 0;
        }
    }
    if (all.count > 0)
        work->plane = dominant_plane(&all);
    job_release(job, values);
    return PERCEPT_OK;
}

/* How far a reading stands out from what was expected, within -1..1. */
INLINE float standing_out(float inverse, float expected, float scale)
{
    return inverse > 0 ? (inverse - expected) / (fabsf(inverse - expected) + scale * inverse) : 0;
}

INLINE float difference_across(const float *at, ptrdiff_t step)
{
    float after = at[step], before = at[-step];
    return MIN(MIN(after, before), *at) > 0 ? after - before : 0;
}

/* The depth channels of `count` pixels of row v, from column `first`. */
VECTORISED static void describe_run(const input_maker *work, int first, int v, int count, float (*restrict planes)[RUN])
{
    const float *inverse = inverse_row(work, v) + first;
    float slope = (float)work->plane.x, start = (float)(work->plane.x * first + work->plane.y * v + work->plane.z);
    float half_fx = work->fx / 2, half_fy = work->fy / 2;
    ptrdiff_t stride = work->how->width + 2;
    for (int i = 0; i < count; i++) {
        float du = difference_across(inverse + i, 1) * half_fx, dv = difference_across(inverse + i, stride) * half_fy;
        float share = 1 / (sqrtf(inverse[i] * inverse[i] + du * du + dv * dv) + 1e-20F);
        planes[VALID][i] = inverse[i] > 0 ? 1.0F : 0.0F;
        planes[NORMAL][i] = du * share;
        planes[NORMAL + 1][i] = dv * share;
        planes[HEIGHT][i] = standing_out(inverse[i], start + slope * (float)i, PLANE_SCALE);
    }
    for (size_t k = 0; k < COUNT_OF(RELIEFS); k++) {
        int radius = RELIEFS[k].radius, side = 2 * radius + 1;
        size_t top = table_row(work, v - radius) + first - radius,
               bottom = table_row(work, v + radius + 1) + first - radius;
        const double *upper = work->sums + top, *lower = work->sums + bottom;
        const int *above = work->counts + top, *below = work->counts + bottom;
        for (int i = 0; i < count; i++) {
            float sum = (float)(lower[i + side] - lower[i] - upper[i + side] + upper[i]);
            float number = (float)(below[i + side] - below[i] - above[i + side] + above[i]);
            planes[RELIEF + k][i] = standing_out(inverse[i] * number, sum, RELIEFS[k].scale);
        }
    }
}

static void write_rows(void *context, pool_part part)
{
    const input_maker *work = context;
    int width = work->how->width;
    float planes[CHANNELS][RUN] = {{0}};
    for (int v = (int)part_begin(part, work->how->height); v < part_end(part, work->how->height); v++) {
        for (int first = 0; first < width; first += RUN) {
            int count = MIN(RUN, width - first);
            if (work->inverse)
                describe_run(work, first, v, count, planes);
            for (size_t i = 0, at = (size_t)v * width + first; i < (size_t)count; i++, at++) {
                float *pixel = work->input + at * CHANNELS;
                for (int c = 0; c < VALID; c++)
                    pixel[c] = work->colours ? work->colours[VALID * at + c] : 0;
                for (int c = VALID; c < CHANNELS; c++)
                    pixel[c] = planes[c][i];
            }
        }
    }
}

static percept_status prepare_depth(percept_job *job, input_maker *work)
{
    const resampling *how = work->how;
    size_t entries = table_row(work, how->height) + how->width + MARGIN + 1;
    work->columns = job_alloc(job, how->width, sizeof *work->columns);
    work->inverse = job_zeroed(job, (size_t)(how->width + 2) * (how->height + 2), sizeof *work->inverse);
    work->sums = job_zeroed(job, entries, sizeof *work->sums);
    work->counts = job_zeroed(job, entries, sizeof *work->counts);
    if (!work->columns || !work->inverse || !work->sums || !work->counts)
        return job_failure(job);
    work->length = (int)CLAMP(lround(1 / how->scale_u), 1, MIN(work->depth->width, work->depth->height));
    for (int i = 0; i < how->width; i++)
        work->columns[i] = first_under(i, how->scale_u, work->length, work->depth->width);
    pool_run(job->resources.pool, how->height / POOL_MIN_ROWS, resample_depth, work);
    fill_tables(work);
    return find_plane(job, work);
}

percept_status instance_input(percept_job *job, const picture_network *network, const percept_frame *frame,
                              const resampling *how, nn_array *input)
{
    size_t pixels = (size_t)how->width * how->height;
    *input = (nn_array){4, {1, CHANNELS, how->height, how->width}, job_alloc(job, pixels, CHANNELS * sizeof(float))};
    if (!input->data)
        return job_failure(job);
    input_maker work = {&frame->depth, how, .fx = (float)(frame->camera.fx * how->scale_u),
                        .fy = (float)(frame->camera.fy * how->scale_v), .input = input->data};
    if (frame->image.rgb)
        TRY(network_colours(job, network, &frame->image, how, &work.colours));
    if (frame->depth.metres)
        TRY(prepare_depth(job, &work));
    pool_run(job->resources.pool, how->height / POOL_MIN_ROWS, write_rows, &work);
    job_release(job, work.counts);
    job_release(job, work.sums);
    job_release(job, work.inverse);
    job_release(job, work.columns);
    job_release(job, work.colours);
    return PERCEPT_OK;
}
