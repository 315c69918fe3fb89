/* The search frame's normals, and its edges in depth and in colour, which are thinned as Canny's are. */
#include "tasks/pose/search_frame.h"

#include "core/quad.h"
#include "scene/normals.h"

#include <string.h>

enum { DEPTH_LANE = 3, GRAIN_SAMPLING = 7, GRAIN_BINS = 64 };
static const float FAR_RANGES = 4; /* a large hole counts as this far away */

/* Sums over a square of side 2 radius + 1, in place. What lies outside the picture repeats its border. */
static void box_filter(quad *values, quad *scratch, int width, int height, int radius)
{
    for (size_t v = 0; v < (size_t)height; v++) {
        const quad *row = values + v * width;
        quad sum = {0};
        for (int u = -radius; u < radius; u++)
            sum += row[CLAMP(u, 0, width - 1)];
        for (int u = 0; u < width; u++) {
            scratch[v * width + u] = sum += row[MIN(u + radius, width - 1)];
            sum -= row[MAX(u - radius, 0)];
        }
    }
    memset(values, 0, width * sizeof *values);
    for (int v = -radius; v <= radius; v++) {
        for (int u = 0; u < width; u++)
            values[u] += scratch[(size_t)CLAMP(v, 0, height - 1) * width + u];
    }
    for (int v = 1; v < height; v++) {
        const quad *entering = scratch + (size_t)MIN(v + radius, height - 1) * width,
                   *leaving = scratch + (size_t)MAX(v - radius - 1, 0) * width;
        for (size_t u = 0, at = (size_t)v * width; u < (size_t)width; u++, at++)
            values[at] = values[at - width] + entering[u] - leaving[u];
    }
}

/* Averages the slopes between neighbours, less those across a jump. */
static void find_normals(search_frame *frame, quad *slopes, quad *scratch)
{
    const depth_view *view = &frame->view;
    const float *z = view->z, fx = (float)view->camera.fx, fy = (float)view->camera.fy;
    double pixel = frame->range / fx, noise = noise_total(&frame->scene->noise, frame->range);
    float max_step = (float)((MAX_SURFACE_SLOPE * pixel + JUMP_DEVIATIONS * noise) / frame->range);
    for (int v = 0, at = 0; v < view->height; v++) {
        for (int u = 0; u < view->width; u++, at++) {
            float inverse = 1 / MAX(z[at], 1e-9F), right = u + 1 < view->width ? z[at + 1] * inverse - 1 : -1,
                  down = v + 1 < view->height ? z[at + view->width] * inverse - 1 : -1;
            float has_right = fabsf(right) < MIN(max_step, 0.5F) ? 1.0F : 0.0F,
                  has_down = fabsf(down) < MIN(max_step, 0.5F) ? 1.0F : 0.0F;
            slopes[at] = (quad){has_right * right, has_down * down, has_right, has_down};
        }
    }
    box_filter(slopes, scratch, view->width, view->height,
               (int)CLAMP(MAX(NORMAL_RADIUS * frame->diameter, NORMAL_DEVIATIONS * noise) / pixel + 0.5, 1,
                          MAX_NORMAL_RADIUS));
    for (int v = 0, at = 0; v < view->height; v++) {
        for (int u = 0; u < view->width; u++, at++) {
            float along_u = slopes[at][0] / (slopes[at][2] + 0.01F), along_v = slopes[at][1] / (slopes[at][3] + 0.01F);
            float x = along_u * fx, y = along_v * fy,
                  ahead = -1 - along_u * (float)(u - view->camera.cx) - along_v * (float)(v - view->camera.cy);
            float scale = z[at] > 0 && MIN(slopes[at][2], slopes[at][3]) > 1.5F
                              ? UNIT_BYTE / sqrtf(x * x + y * y + ahead * ahead + 1e-12F)
                              : 0;
            memcpy(frame->normals[at], (int8_t[4]){(int8_t)(scale * x), (int8_t)(scale * y), (int8_t)(scale * ahead)},
                   4);
        }
    }
}

/* That average mixes a narrow bar with what is behind it. A fit to one surface does not, and is much slower. */
static void fit_candidates_normals(search_frame *frame)
{
    normal_window window = {1, .max_jump = 2 * inlier_tolerance(frame, frame->range)};
    for (int v = 0, at = 0; v < frame->view.height; v++) {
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
static void fill_line(quad *line, ptrdiff_t stride, int count, int max_gap, float jump)
{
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

/* Red, green, blue and depth with its holes filled, as sums over three by three pixels. */
static void smooth_channels(const search_frame *frame, const percept_image *image, quad *channels, quad *scratch)
{
    int width = frame->view.width, height = frame->view.height;
    size_t pixels = (size_t)width * height, last = (size_t)image->width * image->height - 1;
    size_t diagonal = frame->step > 1 ? image->width + 1 : 0;
    for (size_t at = 0; at < pixels; at++) {
        size_t source = frame->sources[at];
        channels[at] = (quad){0, 0, 0, fabsf(frame->scene->view.z[source])};
        for (int k = 0; k < 3 && image->rgb; k++)
            channels[at][k] =
                0.5F * (float)(image->rgb[3 * source + k] + image->rgb[3 * MIN(source + diagonal, last) + k]);
    }
    int max_gap = (int)MIN(MAX_SHADOW * frame->diameter * frame->view.camera.fx / frame->range + 4, width);
    float jump = (float)(2 * inlier_tolerance(frame, frame->range));
    for (int v = 0; v < height; v++)
        fill_line(channels + (size_t)v * width, 1, width, max_gap, jump);
    for (int u = 0; u < width; u++)
        fill_line(channels + u, width, height, max_gap, jump);
    for (size_t at = 0; at < pixels; at++)
        channels[at][DEPTH_LANE] =
            channels[at][DEPTH_LANE] > 0 ? channels[at][DEPTH_LANE] : FAR_RANGES * (float)frame->range;
    box_filter(channels, scratch, width, height, 1);
}

/* The offset of the neighbour that lies most nearly this way. */
static ptrdiff_t neighbour_towards(float u, float v, int width)
{
    return (fabsf(u) > 0.414F * fabsf(v)) * (u > 0 ? 1 : -1) +
           (fabsf(v) > 0.414F * fabsf(u)) * (v > 0 ? width : -width);
}

/* Each gradient is its u, its v and its squared length. */
static bool is_ridge(const quad *gradients, ptrdiff_t at, ptrdiff_t across)
{
    return gradients[at][2] > gradients[at - across][2] && gradients[at][2] >= gradients[at + across][2];
}

static edge_direction direction_of(quad gradient, float length)
{
    float scale = length / sqrtf(gradient[2]);
    return (edge_direction){(int8_t)(scale * gradient[0]), (int8_t)(scale * gradient[1])};
}

static void find_depth_edges(search_frame *frame, const quad *channels, quad *gradients)
{
    const int width = frame->view.width, reach = frame->edge_reach, span = (reach + 1) / 3, margin = 2 * reach;
    const ptrdiff_t pixels = (ptrdiff_t)width * frame->view.height, rows = (ptrdiff_t)span * width;
    for (ptrdiff_t at = rows; at < pixels - rows; at++) {
        float u = channels[at + span][DEPTH_LANE] - channels[at - span][DEPTH_LANE],
              v = channels[at + rows][DEPTH_LANE] - channels[at - rows][DEPTH_LANE];
        gradients[at] = (quad){u, v, u * u + v * v};
    }
    for (int v = margin; v < frame->view.height - margin; v++) {
        for (ptrdiff_t at = (ptrdiff_t)v * width + margin; at < (ptrdiff_t)(v + 1) * width - margin; at++) {
            float least = 9 * (float)MAX(MIN_DEPTH_EDGE * frame->diameter,
                                         DEPTH_EDGE_DEVIATIONS *
                                             noise_total(&frame->scene->noise,
                                                         MIN(channels[at][DEPTH_LANE] / 9, 1.5 * frame->range)));
            if (gradients[at][2] < 0.1F * least * least)
                continue;
            ptrdiff_t across = neighbour_towards(gradients[at][0], gradients[at][1], width), clear = reach * across;
            if (!is_ridge(gradients, at, across))
                continue;
            /* The step, less what the slopes on its two sides account for. */
            quad step = channels[at + clear] - channels[at - clear],
                 before = channels[at - clear] - channels[at - 2 * clear],
                 after = channels[at + 2 * clear] - channels[at + clear];
            if (step[DEPTH_LANE] - SLOPE_ALLOWANCE * MAX(MIN(before[DEPTH_LANE], after[DEPTH_LANE]), 0) > least &&
                step[DEPTH_LANE] > MIN_EDGE_OVER_SLOPE * MAX(before[DEPTH_LANE], after[DEPTH_LANE]))
                frame->depth_edges[at] = direction_of(gradients[at], UNIT_BYTE);
        }
    }
}

/* The length of the gradients that the image's own grain makes: their lower quartile. */
static float measure_grain(const quad *gradients, ptrdiff_t first, ptrdiff_t end)
{
    ptrdiff_t counts[GRAIN_BINS] = {0}, wanted = (end - first) / GRAIN_SAMPLING / 4;
    for (ptrdiff_t at = first; at < end; at += GRAIN_SAMPLING)
        counts[(int)MIN(sqrtf(gradients[at][2]), GRAIN_BINS - 1)]++;
    int bin = 0;
    while (bin < GRAIN_BINS - 1 && (wanted -= counts[bin]) > 0)
        bin++;
    return (float)bin;
}

/* Contrast is relative to brightness, in part, so that edges count in the shade too. */
static void find_colour_edges(search_frame *frame, const quad *channels, quad *gradients)
{
    const int width = frame->view.width;
    const ptrdiff_t pixels = (ptrdiff_t)width * frame->view.height;
    for (ptrdiff_t at = width; at < pixels - width; at++) {
        quad u = channels[at + 1] - channels[at - 1], v = channels[at + width] - channels[at - width],
             squares = u * u + v * v;
        int k = squares[0] > squares[1] ? 0 : 1;
        k = squares[2] > squares[k] ? 2 : k;
        gradients[at] = (quad){u[k], v[k], squares[k]};
    }
    float least = MAX(9 * MIN_COLOUR_EDGE, COLOUR_EDGE_GRAINS * measure_grain(gradients, width, pixels - width));
    for (ptrdiff_t at = 2 * width + 1; at < pixels - 2 * (ptrdiff_t)width - 1; at++) {
        if (gradients[at][2] < least * least ||
            !is_ridge(gradients, at, neighbour_towards(gradients[at][0], gradients[at][1], width)))
            continue;
        float brightness = MAX(channels[at][0], MAX(channels[at][1], channels[at][2])),
              contrast = sqrtf(gradients[at][2]);
        frame->colour_edges[at] = direction_of(
            gradients[at], UNIT_BYTE * contrast / (contrast + HALF_CONTRAST * (brightness + 9 * DARK_LEVEL)));
    }
}

/* From sums over this many pixels. */
static void keep_colours(const quad *channels, size_t pixels, int summed, uint8_t (*colours)[4])
{
    for (size_t at = 0; at < pixels; at++) {
        quad mean = quad_min(quad_max(channels[at] / (float)summed, (quad){0}), (quad){255, 255, 255});
        for (int k = 0; k < 3; k++)
            colours[at][k] = (uint8_t)mean[k];
    }
}

percept_status search_frame_differentiate(percept_job *job, const percept_image *image, search_frame *frame)
{
    size_t pixels = (size_t)frame->view.width * frame->view.height;
    quad *values = job_alloc(job, 2 * pixels, sizeof *values), *scratch = values + pixels;
    frame->normals = job_alloc(job, pixels, sizeof *frame->normals);
    frame->depth_edges = job_zeroed(job, pixels, sizeof *frame->depth_edges);
    if (image->rgb) {
        frame->colours = job_zeroed(job, 2 * pixels, sizeof *frame->colours);
        frame->colour_edges = job_zeroed(job, pixels, sizeof *frame->colour_edges);
    }
    if (!values || !frame->normals || !frame->depth_edges || (image->rgb && (!frame->colours || !frame->colour_edges)))
        return job_failure(job);
    frame->edge_reach =
        (int)CLAMP(EDGE_REACH_PER_WIDTH * frame->scene->noise.edge_width / frame->step + 1.5, 2, MAX_EDGE_REACH);
    find_normals(frame, values, scratch);
    if (frame->is_thin)
        fit_candidates_normals(frame);
    TRY(job_check(job));
    smooth_channels(frame, image, values, scratch);
    find_depth_edges(frame, values, scratch);
    if (image->rgb) {
        find_colour_edges(frame, values, scratch);
        keep_colours(values, pixels, 9, frame->colours);
        box_filter(values, scratch, frame->view.width, frame->view.height, 2);
        keep_colours(values, pixels, 9 * 25, frame->blurred_colours = frame->colours + pixels);
    }
    job_release(job, values);
    return job_check(job);
}
