#include "scene/obstacles.h"

#include "core/pool.h"
#include "core/vectorised.h"
#include "geometry/lens.h"
#include "scene/speckles.h"
#include "scene/sweep_tuning.h"
#include "scene/tuning.h"

#include <string.h>

/* The second difference that noise alone can make, as a polynomial in z. */
typedef struct {
    float constant, square;
} bend_limit;

/* Averages each pixel with those pairs of opposite neighbours that are in line with it. That moves neither a slope nor
 * an edge, and keeps whatever stands out by more than the noise, however thin. */
VECTORISED static void average_pairs(const float *const rows[2 * SMOOTHING_RADIUS + 1], int width, bend_limit limit,
                                     float *restrict smooth)
{
    for (int u = 0; u < width; u++) {
        float z = rows[SMOOTHING_RADIUS][u], noise = limit.constant + limit.square * z * z, half = z / 2;
        float most = MIN(noise, half), sum = 0;
        int pairs = 0;
#pragma GCC unroll 8
        for (int k = 0; k < SMOOTHING_RADIUS; k++) {
            float bend = rows[k][u] + rows[2 * SMOOTHING_RADIUS - k][u] - 2 * z;
            int is_in_line = fabsf(bend) < most;
            sum += is_in_line ? bend : 0;
            pairs += is_in_line;
        }
        smooth[u] = z + sum / (float)(2 * pairs + 1);
    }
}

static void drop_outliers(const obstacle_map *map, int v)
{
    const depth_view *view = &map->scene->view;
    const float *z = view->z + (size_t)v * view->width + 1;
    for (int u = 1; u + 1 < view->width; u++, z++) {
        if (*z >= 0)
            continue;
        double jump =
            MAX_SURFACE_SLOPE * obstacle_pixel_size(map, *z) + JUMP_DEVIATIONS * noise_white(&map->scene->noise, -*z);
        int alike = 0;
        for (int i = 0; i < 9; i++)
            alike += fabsf(fabsf(z[(i / 3 - 1) * view->width + i % 3 - 1]) + *z) < jump;
        if (alike < 3)
            map->points.z[z - view->z] = 0;
    }
}

typedef struct {
    const obstacle_map *map;
    bend_limit limit;
    bool drops_outliers;
    float *padded; /* a row of zeros, and then a row for each thread */
} denoising;

/* Into free_to, which is not yet in use. */
static void smooth_rows(void *context, pool_part part)
{
    const denoising *work = context;
    const depth_view *view = &work->map->scene->view;
    const size_t width = view->width;
    float *padded = work->padded + (part.index + 1) * (width + 2 * SMOOTHING_RADIUS);
    const float *rows[2 * SMOOTHING_RADIUS + 1];
    for (int k = 0; k <= 2 * SMOOTHING_RADIUS; k++)
        rows[k] = padded + k;
    for (int64_t v = part_begin(part, view->height); v < part_end(part, view->height); v++) {
        for (size_t u = 0; u < width; u++)
            padded[SMOOTHING_RADIUS + u] = fabsf(view->z[v * width + u]);
        average_pairs(rows, view->width, work->limit, work->map->free_to + v * width);
    }
}

static void smooth_columns(void *context, pool_part part)
{
    const denoising *work = context;
    const obstacle_map *map = work->map;
    const int width = map->points.width, height = map->points.height;
    const float *rows[2 * SMOOTHING_RADIUS + 1];
    for (int v = (int)part_begin(part, height); v < part_end(part, height); v++) {
        for (int k = 0, row = v - SMOOTHING_RADIUS; k <= 2 * SMOOTHING_RADIUS; k++, row++)
            rows[k] = row >= 0 && row < height ? map->free_to + (size_t)row * width : work->padded;
        average_pairs(rows, width, work->limit, map->points.z + (size_t)v * width);
        if (work->drops_outliers && v > 0 && v + 1 < height)
            drop_outliers(map, v);
    }
}

static percept_status denoise(percept_job *job, unsigned flags, obstacle_map *map)
{
    const sensor_noise *noise = &map->scene->noise;
    const double bend = SMOOTHING_DEVIATIONS * sqrt(6) * noise->white;
    percept_pool *pool = job->resources.pool;
    denoising work = {
        map,
        {(float)(bend * (1 - noise->growth)), (float)(bend * noise->growth / (noise->range * noise->range))},
        flags & OBSTACLES_DROP_OUTLIERS,
        job_zeroed(job, pool_threads(pool) + 1, (map->points.width + 2 * SMOOTHING_RADIUS) * sizeof(float))};
    if (!work.padded)
        return job_failure(job);
    pool_run(pool, map->points.height / POOL_MIN_ROWS, smooth_rows, &work);
    pool_run(pool, map->points.height / POOL_MIN_ROWS, smooth_columns, &work);
    job_release(job, work.padded);
    return PERCEPT_OK;
}

percept_status obstacle_map_measure(percept_job *job, const percept_frame *frame, unsigned flags, obstacle_map *map)
{
    *map = (obstacle_map){.camera = RIGID_IDENTITY};
    TRY(scene_of(job, frame, SCENE_NOISE, &map->scene));
    depth_view *points = &map->points;
    *points = map->scene->view;
    size_t pixels = (size_t)points->width * points->height;
    map->field_radius = points->rays ? lens_field_radius(&points->camera, points->width, points->height) : INFINITY;
    if (!(points->z = job_alloc(job, pixels, sizeof(float))) || !(map->free_to = job_alloc(job, pixels, sizeof(float))))
        return job_failure(job);
    TRY(denoise(job, flags, map));
    if (flags & OBSTACLES_FILL_SPECKLES)
        speckles_fill(&frame->depth, points, map->free_to);
    else
        memcpy(map->free_to, points->z, pixels * sizeof(float));
    return job_check(job);
}

static const obstacle_tile EMPTY_TILE = {{INFINITY, INFINITY, INFINITY, INFINITY},
                                         {-INFINITY, -INFINITY, -INFINITY, -INFINITY}};

/* The extremes of each column of pixels over one row of tiles. */
typedef struct {
    float *near, *far, *free_to;
} column_extremes;

INLINE void fold_row(const float *z, const float *free_to, int width, float *restrict near, float *restrict far,
                     float *restrict least_free)
{
    for (int u = 0; u < width; u++) {
        float point = z[u] > 0 ? z[u] : INFINITY;
        near[u] = MIN(near[u], point);
        far[u] = MAX(far[u], z[u]);
        least_free[u] = MIN(least_free[u], free_to[u]);
    }
}

VECTORISED static void index_tile_row(const obstacle_map *map, int row, const column_extremes *work)
{
    const depth_view *points = &map->points;
    const int width = points->width, top = row * OBSTACLE_TILE, bottom = MIN(top + OBSTACLE_TILE, points->height) - 1;
    for (int u = 0; u < width; u++) {
        work->near[u] = work->free_to[u] = INFINITY;
        work->far[u] = 0;
    }
    for (size_t v = top; v <= (size_t)bottom; v++)
        fold_row(points->z + v * width, map->free_to + v * width, width, work->near, work->far, work->free_to);
    obstacle_tile *tile = map->levels[0].tiles + (size_t)row * map->levels[0].columns;
    for (int left = 0; left < width; left += OBSTACLE_TILE, tile++) {
        int right = MIN(left + OBSTACLE_TILE, width) - 1;
        float near = INFINITY, far = 0, free_to = INFINITY;
        for (int u = left; u <= right; u++) {
            near = MIN(near, work->near[u]);
            far = MAX(far, work->far[u]);
            free_to = MIN(free_to, work->free_to[u]);
        }
        *tile = EMPTY_TILE;
        if (far > 0) {
            vec3 first = view_ray(points, left, top), last = view_ray(points, right, bottom);
            quad low = {(float)first.x, (float)first.y, 1}, high = {(float)last.x, (float)last.y, 1};
            *tile = (obstacle_tile){quad_min(low * near, low * far), quad_max(high * near, high * far)};
        }
        tile->low[3] = free_to;
    }
}

static void halve(const obstacle_level *fine, const obstacle_level *coarse)
{
    for (size_t i = 0; i < (size_t)coarse->columns * coarse->rows; i++)
        coarse->tiles[i] = EMPTY_TILE;
    const obstacle_tile *child = fine->tiles;
    for (int row = 0; row < fine->rows; row++) {
        for (int column = 0; column < fine->columns; column++, child++) {
            obstacle_tile *parent = &coarse->tiles[(size_t)(row / 2) * coarse->columns + column / 2];
            *parent = (obstacle_tile){quad_min(parent->low, child->low), quad_max(parent->high, child->high)};
        }
    }
}

percept_status obstacle_map_index(percept_job *job, obstacle_map *map)
{
    const int width = map->points.width, height = map->points.height;
    map->level_count = 0;
    for (int side = OBSTACLE_TILE; map->level_count == 0 || side / 2 < MAX(width, height); side *= 2) {
        if (map->level_count == OBSTACLE_MAX_LEVELS)
            return JOB_FAIL(job, PERCEPT_TOO_LARGE, "depth: it is over %d pixels across", side / 2);
        obstacle_level *level = &map->levels[map->level_count++];
        *level = (obstacle_level){NULL, (int)divide_up(width, side), (int)divide_up(height, side)};
        if (!(level->tiles = job_alloc(job, (size_t)level->columns * level->rows, sizeof *level->tiles)))
            return job_failure(job);
    }
    float *work = job_alloc(job, 3 * (size_t)width, sizeof *work);
    if (!work)
        return job_failure(job);
    for (int row = 0; row < map->levels[0].rows; row++)
        index_tile_row(map, row, &(column_extremes){work, work + width, work + 2 * (size_t)width});
    for (int level = 1; level < map->level_count; level++)
        halve(&map->levels[level - 1], &map->levels[level]);
    job_release(job, work);
    return job_end_stage(job, "obstacles");
}

percept_status obstacle_map_create(percept_job *job, const percept_frame *frame, unsigned flags, obstacle_map *map)
{
    TRY(obstacle_map_measure(job, frame, flags, map));
    return obstacle_map_index(job, map);
}

double obstacle_noise(const obstacle_map *map, double z)
{
    const sensor_noise *noise = &map->scene->noise;
    return hypot(SMOOTHED_WHITE * noise->white, noise->ripple) * noise_factor(noise, z);
}
