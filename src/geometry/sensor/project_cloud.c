#include "geometry/sensor/project_cloud.h"

#include "geometry/lens.h"
#include "geometry/sensor/cloud_camera.h"

#include <string.h>

enum { POINTS_PER_CHECK = 1 << 16, LOOK_AHEAD = 16, NO_PIXEL = -1 };

/* In a view, pure black stands for no colour. So a black point becomes the next thing to it. */
static void copy_colour(uint8_t *into, const uint8_t *colour, bool is_measured)
{
    memcpy(into, colour, 3);
    into[2] += is_measured && !(colour[0] | colour[1] | colour[2]);
}

percept_status cloud_copy(percept_job *job, const percept_point_cloud *cloud, depth_view *view)
{
    size_t count = (size_t)view->width * view->height;
    TRY(depth_view_allocate(job, view, cloud->rgb));
    for (size_t i = 0; i < count; i++)
        view->metres[i] = point_is_in_view(cloud->xyz + 3 * i) ? cloud->xyz[3 * i + 2] : 0;
    for (size_t i = 0; cloud->rgb && i < count; i++)
        copy_colour(view->rgb + 3 * i, cloud->rgb + 3 * i, view->metres[i] > 0);
    return PERCEPT_OK;
}

static percept_status find_pixels(percept_job *job, const percept_point_cloud *cloud, const depth_view *view,
                                  int64_t *pixels)
{
    double radius = lens_field_radius(&view->camera, view->width, view->height), u, v;
    for (size_t i = 0; i < (size_t)cloud->width * cloud->height; i++) {
        TRY(i % POINTS_PER_CHECK ? PERCEPT_OK : job_check(job));
        const float *point = cloud->xyz + 3 * i;
        percept_vector at = {point[0], point[1], point[2]};
        pixels[i] = NO_PIXEL;
        if (!point_is_in_view(point) || at.x * at.x + at.y * at.y > radius * radius * at.z * at.z)
            continue;
        percept_camera_project(&view->camera, at, &u, &v);
        if (u >= -0.5 && u < view->width - 0.5 && v >= -0.5 && v < view->height - 0.5)
            pixels[i] = (int64_t)(v + 0.5) * view->width + (int64_t)(u + 0.5);
    }
    return PERCEPT_OK;
}

/* All of a pixel together, since points may come in any order and each costs a miss of the cache. */
typedef struct {
    float nearest, sum;
    uint32_t count;
    uint8_t rgb[3]; /* of the nearest */
} pixel_points;

static bool is_hidden(const depth_view *view, const pixel_points *grid, int64_t at, float z)
{
    const int64_t sides[] = {at - 1, at + 1, at - view->width, at + view->width};
    int in_front = 0;
    for (size_t k = 0; k < COUNT_OF(sides); k++) {
        float nearest = sides[k] >= 0 && sides[k] < (int64_t)view->width * view->height ? grid[sides[k]].nearest : 0;
        if (nearest > 0 && (nearest > z || is_one_surface(view, nearest, z)))
            return false;
        in_front += nearest > 0;
    }
    return in_front >= 3;
}

percept_status cloud_project(percept_job *job, const percept_point_cloud *cloud, depth_view *view, size_t *hidden)
{
    size_t count = (size_t)cloud->width * cloud->height, area = (size_t)view->width * view->height;
    TRY(depth_view_allocate(job, view, cloud->rgb));
    int64_t *pixels = job_alloc(job, count, sizeof *pixels);
    pixel_points *grid = job_zeroed(job, area, sizeof *grid);
    TRY(pixels && grid ? find_pixels(job, cloud, view, pixels) : job_failure(job));
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(grid + MAX(pixels[MIN(i + LOOK_AHEAD, count - 1)], 0));
        pixel_points *pixel = pixels[i] == NO_PIXEL ? NULL : grid + pixels[i];
        if (!pixel || (pixel->nearest > 0 && pixel->nearest <= cloud->xyz[3 * i + 2]))
            continue;
        pixel->nearest = cloud->xyz[3 * i + 2];
        if (cloud->rgb)
            copy_colour(pixel->rgb, cloud->rgb + 3 * i, true);
    }
    TRY(job_check(job));
    *hidden = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(grid + MAX(pixels[MIN(i + LOOK_AHEAD, count - 1)], 0));
        pixel_points *pixel = pixels[i] == NO_PIXEL ? NULL : grid + pixels[i];
        float z = cloud->xyz[3 * i + 2];
        if (pixel && is_one_surface(view, pixel->nearest, z)) {
            pixel->sum += z - pixel->nearest;
            pixel->count++;
        } else if (pixel) {
            *hidden += is_hidden(view, grid, pixels[i], z);
        }
    }
    for (size_t i = 0; i < area; i++) {
        view->metres[i] = grid[i].count ? grid[i].nearest + grid[i].sum / (float)grid[i].count : 0;
        if (view->rgb)
            memcpy(view->rgb + 3 * i, grid[i].rgb, 3);
    }
    job_release(job, grid);
    job_release(job, pixels);
    return job_check(job);
}

/* From the nearest pair of pixels on opposite sides that are of one surface, or 0. */
static float depth_across(const depth_view *view, const float *hole)
{
    const int steps[] = {1, view->width, view->width + 1, view->width - 1};
    float nearest = INFINITY, sum = 0, count = 0, means[COUNT_OF(steps)];
    for (size_t k = 0; k < COUNT_OF(steps); k++) {
        float a = hole[-steps[k]], b = hole[steps[k]];
        means[k] = is_one_surface(view, a, b) ? (a + b) / 2 : INFINITY;
        nearest = MIN(nearest, means[k]);
    }
    for (size_t k = 0; k < COUNT_OF(steps); k++) {
        bool agrees = means[k] < INFINITY && is_one_surface(view, nearest, means[k]);
        sum += agrees ? means[k] : 0;
        count += (float)agrees;
    }
    return count > 0 ? sum / count : 0;
}

percept_status view_close_gaps(percept_job *job, depth_view *view)
{
    enum { PASSES = 3 };
    size_t area = (size_t)view->width * view->height;
    float *before = job_alloc(job, area, sizeof *before);
    if (!before)
        return job_failure(job);
    for (int pass = 0; pass < PASSES; pass++) {
        memcpy(before, view->metres, area * sizeof *before);
        for (int v = 1; v < view->height - 1; v++) {
            for (size_t at = (size_t)v * view->width + 1; at < (size_t)(v + 1) * view->width - 1; at++)
                view->metres[at] = before[at] > 0 ? before[at] : depth_across(view, before + at);
        }
        TRY(job_check(job));
    }
    job_release(job, before);
    return PERCEPT_OK;
}

static bool has_colour(const uint8_t *pixel)
{
    return pixel[0] | pixel[1] | pixel[2];
}

/* The weighted mean of those of the 2x2 pixels from (u, v) that have a colour. */
static void blend(const depth_view *view, int u, int v, const int across[2], const int down[2], uint8_t *into)
{
    int sums[3] = {0}, total = 0;
    for (int k = 0; k < 4; k++) {
        const uint8_t *pixel = view->rgb + 3 * ((size_t)CLAMP(v + k / 2, 0, view->height - 1) * view->width +
                                                CLAMP(u + k % 2, 0, view->width - 1));
        int weight = has_colour(pixel) * across[k % 2] * down[k / 2];
        total += weight;
        for (int c = 0; c < 3; c++)
            sums[c] += weight * pixel[c];
    }
    for (int c = 0; c < 3; c++)
        into[c] = total ? (uint8_t)((sums[c] + total - 1) / total) : 0;
}

/* Gortler's pull-push: a hole takes its colour from the picture at half the size, whose own holes were so filled. */
/* NOLINTNEXTLINE(misc-no-recursion): each call halves the picture */
percept_status view_fill_colour(percept_job *job, depth_view *view)
{
    static const int even[] = {1, 1}, by_parity[2][2] = {{1, 3}, {3, 1}};
    size_t area = (size_t)view->width * view->height, first_hole = 0;
    while (first_hole < area && has_colour(view->rgb + 3 * first_hole))
        first_hole++;
    if (first_hole == area || area == 1)
        return PERCEPT_OK;
    depth_view half = {(view->width + 1) / 2, .height = (view->height + 1) / 2};
    if (!(half.rgb = job_alloc(job, (size_t)half.width * half.height, 3)))
        return job_failure(job);
    for (int v = 0; v < half.height; v++) {
        for (int u = 0; u < half.width; u++)
            blend(view, 2 * u, 2 * v, even, even, half.rgb + 3 * ((size_t)v * half.width + u));
    }
    TRY(view_fill_colour(job, &half));
    for (int v = 0; v < view->height; v++) {
        for (int u = 0; u < view->width; u++) {
            uint8_t *pixel = view->rgb + 3 * ((size_t)v * view->width + u);
            if (!has_colour(pixel))
                blend(&half, (u + 1) / 2 - 1, (v + 1) / 2 - 1, by_parity[u % 2], by_parity[v % 2], pixel);
        }
    }
    job_release(job, half.rgb);
    return job_check(job);
}
