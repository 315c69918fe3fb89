/* The search frame's normals, and its edges in depth and in colour, which are thinned as Canny's are. */
#include "tasks/pose/search_frame.h"

#include "core/pool.h"
#include "core/quad.h"
#include "scene/normals.h"

#include <string.h>

enum { DEPTH_LANE = 3, GRAIN_SAMPLING = 7, GRAIN_BINS = 64, RUN = 512 };
enum { BAND = 32 }; /* rows that one thread takes at a time; running sums start anew in each, whatever the split */
static const float FAR_RANGES = 4; /* a large hole counts as this far away */

typedef struct {
    search_frame *frame;
    const percept_image *image;
    quad *channels, *smoothed; /* red, green, blue and depth; their sums over three by three pixels */
    quad *slopes;              /* shares the memory of `smoothed` */
    quad *rows;                /* two for each part of a loop */
    float least_colour_edge;
} differentiation;

/* One part's rows, and the running sums of its box filter. */
typedef struct {
    int first, end;
    quad *columns, *sums;
} row_range;

static row_range rows_of(const differentiation *work, pool_part part)
{
    const depth_view *view = &work->frame->view;
    int64_t bands = divide_up(view->height, BAND);
    quad *rows = work->rows + (size_t)2 * part.index * view->width;
    return (row_range){(int)part_begin(part, bands) * BAND, (int)MIN(part_end(part, bands) * BAND, view->height), rows,
                       rows + view->width};
}

/* For each row in turn, sums over a square of side 2 radius + 1. What lies outside the picture repeats its border. */
static void box_filter_row(const depth_view *view, const quad *values, int radius, int v, quad *restrict columns,
                           quad *restrict sums)
{
    const int width = view->width, last = view->height - 1;
    if (v % BAND == 0) {
        memset(columns, 0, width * sizeof *columns);
        for (int j = v - radius; j <= v + radius; j++) {
            for (int u = 0; u < width; u++)
                columns[u] += values[(size_t)CLAMP(j, 0, last) * width + u];
        }
    } else {
        const quad *entering = values + (size_t)MIN(v + radius, last) * width,
                   *leaving = values + (size_t)MAX(v - radius - 1, 0) * width;
        for (int u = 0; u < width; u++)
            columns[u] += entering[u] - leaving[u];
    }
    quad sum = {0};
    for (int u = -radius - 1; u < radius; u++)
        sum += columns[CLAMP(u, 0, width - 1)];
    for (int u = 0; u < width; u++)
        sums[u] = sum += columns[MIN(u + radius, width - 1)] - columns[MAX(u - radius - 1, 0)];
}

/* Between neighbours, less those across a jump: to the right and down, and whether there is each. */
VECTORISED static void find_slopes(const search_frame *frame, int v, float (*restrict slopes)[4])
{
    const depth_view *view = &frame->view;
    const int width = view->width;
    const float *z = view->z + (size_t)v * width, *below = v + 1 < view->height ? z + width : z;
    double pixel = frame->range / view->camera.fx, noise = noise_total(&frame->scene->noise, frame->range);
    float max_step = (float)MIN((MAX_SURFACE_SLOPE * pixel + JUMP_DEVIATIONS * noise) / frame->range, 0.5),
          max_down = below == z ? 0 : max_step;
    for (int u = 0; u < width - 1; u++) {
        float inverse = 1 / MAX(z[u], 1e-9F), right = z[u + 1] * inverse - 1, down = below[u] * inverse - 1;
        slopes[u][2] = (float)(fabsf(right) < max_step);
        slopes[u][3] = (float)(fabsf(down) < max_down);
        slopes[u][0] = slopes[u][2] * right;
        slopes[u][1] = slopes[u][3] * down;
    }
    memset(slopes[width - 1], 0, sizeof *slopes);
}

/* From the sums of the slopes around each pixel. */
VECTORISED static void keep_normals(const search_frame *frame, int v, float (*restrict sums)[4])
{
    const percept_camera *camera = &frame->view.camera;
    const int width = frame->view.width;
    const float *z = frame->view.z + (size_t)v * width, fx = (float)camera->fx, fy = (float)camera->fy,
                cx = (float)camera->cx, down = (float)(v - camera->cy);
    int8_t(*restrict normals)[4] = frame->normals + (size_t)v * width;
    for (int u = 0; u < width; u++) {
        float along_u = sums[u][0] / (sums[u][2] + 0.01F), along_v = sums[u][1] / (sums[u][3] + 0.01F);
        vec3f normal = {along_u * fx, along_v * fy, -1 - along_u * ((float)u - cx) - along_v * down};
        float scale = (float)((z[u] > 0) & (MIN(sums[u][2], sums[u][3]) > 1.5F)) * UNIT_BYTE /
                      sqrtf(vec3f_dot(normal, normal) + 1e-12F);
        uint32_t word = (uint8_t)(int)(scale * normal.x) | (uint8_t)(int)(scale * normal.y) << 8 |
                        (uint8_t)(int)(scale * normal.z) << 16;
        memcpy(normals[u], &word, sizeof word);
    }
}

/* That average mixes a narrow bar with what is behind it. A fit to one surface does not, and is much slower. */
static void fit_candidates_normals(search_frame *frame, row_range rows)
{
    normal_window window = {1, .max_jump = 2 * inlier_tolerance(frame, frame->range)};
    for (int v = rows.first, at = v * frame->view.width; v < rows.end; v++) {
        for (int u = 0; u < frame->view.width; u++, at++) {
            vec3 normal;
            double deviation;
            if (!(frame->flags[at] & PIXEL_CANDIDATE) || !view_normal(&frame->view, u, v, &window, &normal, &deviation))
                continue;
            normal = vec3_scale(normal, UNIT_BYTE);
            memcpy(frame->normals[at], (int8_t[4]){(int8_t)normal.x, (int8_t)normal.y, (int8_t)normal.z}, 4);
        }
    }
}

/* A short gap in one surface is bridged. One at a jump is the sensor's shadow, which lies on the farther side. */
static void fill_line(const search_frame *frame, quad *line, ptrdiff_t stride, int count)
{
    int max_gap = (int)MIN(MAX_SHADOW * frame->diameter * frame->view.camera.fx / frame->range + 4, frame->view.width);
    float jump = (float)(2 * inlier_tolerance(frame, frame->range));
    for (int i = 0, last = -1; i < count; i++) {
        float after = line[i * stride][DEPTH_LANE];
        if (after == 0)
            continue;
        for (int hole = last + 1; hole < i && last >= 0 && i - last <= max_gap; hole++) {
            float before = line[last * stride][DEPTH_LANE];
            line[hole * stride][DEPTH_LANE] =
                fabsf(after - before) > jump ? MAX(before, after)
                                             : before + (after - before) * (float)(hole - last) / (float)(i - last);
        }
        last = i;
    }
}

static void read_rows(void *context, pool_part part)
{
    const differentiation *work = context;
    const search_frame *frame = work->frame;
    const uint8_t *rgb = work->image->rgb;
    const size_t width = frame->view.width, last = (size_t)work->image->width * work->image->height - 1,
                 diagonal = frame->step > 1 ? work->image->width + 1 : 0;
    row_range rows = rows_of(work, part);
    for (int v = rows.first; v < rows.end; v++) {
        find_slopes(frame, v, (float(*)[4])(work->slopes + v * width));
        for (size_t at = v * width; at < (v + 1) * width; at++) {
            size_t source = frame->sources[at], one = 3 * source, other = 3 * MIN(source + diagonal, last);
            quad_bits sums =
                rgb ? (quad_bits){rgb[one] + rgb[other], rgb[one + 1] + rgb[other + 1], rgb[one + 2] + rgb[other + 2]}
                    : (quad_bits){0};
            work->channels[at] =
                0.5F * __builtin_convertvector(sums, quad) + (quad){0, 0, 0, fabsf(frame->scene->view.z[source])};
        }
        fill_line(frame, work->channels + v * width, 1, (int)width);
    }
}

static void find_normals(void *context, pool_part part)
{
    const differentiation *work = context;
    search_frame *frame = work->frame;
    double radius =
        MAX(NORMAL_RADIUS * frame->diameter, NORMAL_DEVIATIONS * noise_total(&frame->scene->noise, frame->range)) *
        frame->view.camera.fx / frame->range;
    row_range rows = rows_of(work, part);
    for (int v = rows.first; v < rows.end; v++) {
        box_filter_row(&frame->view, work->slopes, (int)CLAMP(radius + 0.5, 1, MAX_NORMAL_RADIUS), v, rows.columns,
                       rows.sums);
        keep_normals(frame, v, (float(*)[4])rows.sums);
    }
    if (frame->is_thin)
        fit_candidates_normals(frame, rows);
}

static void fill_columns(void *context, pool_part part)
{
    const differentiation *work = context;
    const depth_view *view = &work->frame->view;
    const int64_t first = part_begin(part, view->width), end = part_end(part, view->width);
    for (int64_t u = first; u < end; u++)
        fill_line(work->frame, work->channels + u, view->width, view->height);
    for (int64_t v = 0; v < view->height; v++) {
        for (quad *at = work->channels + v * view->width + first, *stop = at + end - first; at < stop; at++) {
            if (!((*at)[DEPTH_LANE] > 0))
                (*at)[DEPTH_LANE] = FAR_RANGES * (float)work->frame->range;
        }
    }
}

static void smooth_rows(void *context, pool_part part)
{
    const differentiation *work = context;
    const depth_view *view = &work->frame->view;
    row_range rows = rows_of(work, part);
    for (int v = rows.first; v < rows.end; v++)
        box_filter_row(view, work->channels, 1, v, rows.columns, work->smoothed + (size_t)v * view->width);
}

/* The offset of the neighbour that lies most nearly this way. */
static ptrdiff_t neighbour_towards(float u, float v, int width)
{
    return (fabsf(u) > 0.414F * fabsf(v)) * (2 * (u > 0) - 1) +
           (fabsf(v) > 0.414F * fabsf(u)) * (2 * (v > 0) - 1) * width;
}

/* Each gradient is its u, its v and its squared length. */
INLINE quad depth_gradient(const quad *at, ptrdiff_t span, ptrdiff_t width)
{
    float u = at[span][DEPTH_LANE] - at[-span][DEPTH_LANE],
          v = at[span * width][DEPTH_LANE] - at[-span * width][DEPTH_LANE];
    return (quad){u, v, u * u + v * v};
}

/* Of the channel that changes most. */
INLINE float colour_gradient_squared(const quad *at, ptrdiff_t width)
{
    quad u = at[1] - at[-1], v = at[width] - at[-width], squares = u * u + v * v;
    return MAX(squares[0], MAX(squares[1], squares[2]));
}

INLINE quad colour_gradient(const quad *at, ptrdiff_t width)
{
    quad u = at[1] - at[-1], v = at[width] - at[-width], squares = u * u + v * v;
    int is_blue = squares[2] > MAX(squares[0], squares[1]), k = 2 * is_blue + (!is_blue & (squares[1] >= squares[0]));
    return (quad){u[k], v[k], squares[k]};
}

static bool is_ridge(float middle, float before, float after)
{
    return (middle > before) & (middle >= after);
}

static edge_direction direction_of(quad gradient, float length)
{
    float scale = length / sqrtf(gradient[2]);
    return (edge_direction){(int8_t)(scale * gradient[0]), (int8_t)(scale * gradient[1])};
}

static void mark_depth_edges(search_frame *frame, const quad *channels, row_range rows)
{
    const int width = frame->view.width, reach = frame->edge_reach, span = (reach + 1) / 3, margin = 2 * reach;
    const float lowest = 9 * (float)(MIN_DEPTH_EDGE * frame->diameter);
    for (int v = MAX(rows.first, margin); v < MIN(rows.end, frame->view.height - margin); v++) {
        for (ptrdiff_t at = (ptrdiff_t)v * width + margin; at < (ptrdiff_t)(v + 1) * width - margin; at++) {
            quad gradient = depth_gradient(channels + at, span, width);
            if (gradient[2] < 0.1F * lowest * lowest)
                continue;
            double z = MIN(channels[at][DEPTH_LANE] / 9, 1.5 * frame->range);
            float least = MAX(lowest, 9 * (float)(DEPTH_EDGE_DEVIATIONS * noise_total(&frame->scene->noise, z)));
            if (gradient[2] < 0.1F * least * least)
                continue;
            ptrdiff_t across = neighbour_towards(gradient[0], gradient[1], width), clear = reach * across;
            if (!is_ridge(gradient[2], depth_gradient(channels + at - across, span, width)[2],
                          depth_gradient(channels + at + across, span, width)[2]))
                continue;
            /* The step, less what the slopes on its two sides account for. */
            quad step = channels[at + clear] - channels[at - clear],
                 before = channels[at - clear] - channels[at - 2 * clear],
                 after = channels[at + 2 * clear] - channels[at + clear];
            if (step[DEPTH_LANE] - SLOPE_ALLOWANCE * MAX(MIN(before[DEPTH_LANE], after[DEPTH_LANE]), 0) > least &&
                step[DEPTH_LANE] > MIN_EDGE_OVER_SLOPE * MAX(before[DEPTH_LANE], after[DEPTH_LANE]))
                frame->depth_edges[at] = direction_of(gradient, UNIT_BYTE);
        }
    }
}

/* The length of the gradients that the image's own grain makes: their lower quartile. */
static float measure_grain(const depth_view *view, const quad *channels)
{
    const ptrdiff_t first = view->width, end = (ptrdiff_t)view->width * (view->height - 1);
    ptrdiff_t counts[GRAIN_BINS] = {0}, wanted = (end - first) / GRAIN_SAMPLING / 4;
    for (ptrdiff_t at = first; at < end; at += GRAIN_SAMPLING)
        counts[(int)MIN(sqrtf(colour_gradient_squared(channels + at, view->width)), GRAIN_BINS - 1)]++;
    int bin = 0;
    while (bin < GRAIN_BINS - 1 && (wanted -= counts[bin]) > 0)
        bin++;
    return (float)bin;
}

/* Contrast is relative to brightness, in part, so that edges count in the shade too. */
/* Which of a run of pixels pass, listed with no branch to mispredict. */
INLINE int list_ridges(const quad *channels, ptrdiff_t width, float least, int count, int listed[RUN])
{
    int strong = 0, ridges = 0;
    for (int i = 0; i < count; i++) {
        listed[strong] = i;
        strong += colour_gradient_squared(channels + i, width) >= least * least;
    }
    for (int i = 0; i < strong; i++) {
        const quad *at = channels + (listed[ridges] = listed[i]);
        quad gradient = colour_gradient(at, width);
        ptrdiff_t across = neighbour_towards(gradient[0], gradient[1], (int)width);
        ridges += is_ridge(gradient[2], colour_gradient_squared(at - across, width),
                           colour_gradient_squared(at + across, width));
    }
    return ridges;
}

static void mark_colour_edges(search_frame *frame, const quad *channels, float least, row_range rows)
{
    const ptrdiff_t width = frame->view.width, end = MIN(rows.end * width, (frame->view.height - 2) * width - 1);
    for (ptrdiff_t first = MAX(rows.first * width, 2 * width + 1); first < end; first += RUN) {
        int listed[RUN] = {0};
        for (int i = 0, count = list_ridges(channels + first, width, least, (int)MIN(end - first, RUN), listed);
             i < count; i++) {
            ptrdiff_t at = first + listed[i];
            quad gradient = colour_gradient(channels + at, width);
            float brightness = MAX(channels[at][0], MAX(channels[at][1], channels[at][2])),
                  contrast = sqrtf(gradient[2]);
            frame->colour_edges[at] = direction_of(
                gradient, UNIT_BYTE * contrast / (contrast + HALF_CONTRAST * (brightness + 9 * DARK_LEVEL)));
        }
    }
}

/* From sums over this many pixels. The fourth of each pixel's bytes means nothing. */
VECTORISED static void keep_colours(const quad *sums, int pixels, int summed, uint8_t (*colours)[4])
{
    const float *restrict from = (const float *)sums;
    uint8_t *restrict to = (uint8_t *)colours;
    for (int i = 0; i < 4 * pixels; i++)
        to[i] = (uint8_t)(int)CLAMP(from[i] / (float)summed, 0, 255);
}

static void find_edges(void *context, pool_part part)
{
    const differentiation *work = context;
    search_frame *frame = work->frame;
    const int width = frame->view.width;
    row_range rows = rows_of(work, part);
    mark_depth_edges(frame, work->smoothed, rows);
    if (!frame->colours)
        return;
    mark_colour_edges(frame, work->smoothed, work->least_colour_edge, rows);
    for (int v = rows.first; v < rows.end; v++) {
        size_t at = (size_t)v * width;
        keep_colours(work->smoothed + at, width, 9, frame->colours + at);
        box_filter_row(&frame->view, work->smoothed, 2, v, rows.columns, rows.sums);
        keep_colours(rows.sums, width, 9 * 25, frame->blurred_colours + at);
    }
}

percept_status search_frame_differentiate(percept_job *job, const percept_image *image, search_frame *frame)
{
    percept_pool *pool = job->resources.pool;
    size_t pixels = (size_t)frame->view.width * frame->view.height;
    int64_t parts = MIN(divide_up(frame->view.height, BAND), pool_threads(pool));
    quad *values = job_alloc(job, 2 * (pixels + parts * frame->view.width), sizeof *values);
    frame->normals = job_alloc(job, pixels, sizeof *frame->normals);
    frame->depth_edges = job_zeroed(job, pixels, sizeof *frame->depth_edges);
    if (image->rgb) {
        frame->colours = job_alloc(job, 2 * pixels, sizeof *frame->colours);
        frame->colour_edges = job_zeroed(job, pixels, sizeof *frame->colour_edges);
    }
    if (!values || !frame->normals || !frame->depth_edges || (image->rgb && (!frame->colours || !frame->colour_edges)))
        return job_failure(job);
    frame->edge_reach =
        (int)CLAMP(EDGE_REACH_PER_WIDTH * frame->scene->noise.edge_width / frame->step + 1.5, 2, MAX_EDGE_REACH);
    differentiation work = {frame, image, values, values + pixels, values + pixels, .rows = values + 2 * pixels};
    pool_work *const passes[] = {read_rows, find_normals, fill_columns, smooth_rows};
    for (size_t i = 0; i < COUNT_OF(passes); i++) {
        pool_run(pool, parts, passes[i], &work);
        TRY(job_check(job));
    }
    if (image->rgb) {
        frame->blurred_colours = frame->colours + pixels;
        work.least_colour_edge =
            MAX(9 * MIN_COLOUR_EDGE, COLOUR_EDGE_GRAINS * measure_grain(&frame->view, work.smoothed));
    }
    pool_run(pool, parts, find_edges, &work);
    job_release(job, values);
    return job_check(job);
}
