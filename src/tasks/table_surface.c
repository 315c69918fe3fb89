#include "tasks/table_surface.h"

#include "core/job.h"
#include "core/pool.h"
#include "core/statistics.h"
#include "geometry/camera.h"

enum { RANGE_GRID = 24, MAX_ELONGATION = 3 };
static const double MAX_SUPPORT_RANGES = 1.5, EDGE_CELLS = 3;

static double median_range(const percept_depth *depth, percept_box area)
{
    double ranges[RANGE_GRID * RANGE_GRID];
    int count = 0;
    for (int row = 0; row < RANGE_GRID; row++) {
        for (int column = 0; column < RANGE_GRID; column++) {
            size_t v = area.v + (2 * row + 1) * area.height / (2 * RANGE_GRID),
                   u = area.u + (2 * column + 1) * area.width / (2 * RANGE_GRID);
            count += (ranges[count] = depth->metres[v * depth->width + u]) > 0;
        }
    }
    return count > 0 ? median(ranges, count) : 0;
}

/* The pixels of a cell, along one axis: at least one. */
static void span_of(int cell, double scale, int size, int span[2])
{
    span[0] = MIN((int)(scale < 1 ? cell / scale + 0.5 : (cell + 0.5) / scale), size - 1);
    span[1] = CLAMP((int)((cell + 1) / scale + 0.5), span[0] + 1, size);
}

/* The mean of the measured pixels, or of those within `jump` of the nearest. A hole if under half were measured. */
INLINE vec3 reduce_cell(const percept_frame *frame, percept_box area, percept_box cell, float jump)
{
    const float *corner = frame->depth.metres + (size_t)(area.v + cell.v) * frame->depth.width + area.u + cell.u;
    float limit = INFINITY, sum = 0;
    int kept = 0, measured = 0, sum_u = 0, sum_v = 0;
    for (int v = 0; v < cell.height && jump > 0; v++) {
        for (int u = 0; u < cell.width; u++) {
            float z = corner[(size_t)v * frame->depth.width + u];
            limit = z > 0 ? MIN(limit, z + jump) : limit;
        }
    }
    for (int v = 0; v < cell.height; v++) {
        for (int u = 0; u < cell.width; u++) {
            float z = corner[(size_t)v * frame->depth.width + u];
            int counts = (z > 0) & (z <= limit);
            measured += z > 0;
            kept += counts;
            sum += (float)counts * z;
            sum_u += counts * u;
            sum_v += counts * v;
        }
    }
    double share = 1.0 / MAX(kept, 1), u = area.u + cell.u + sum_u * share, v = area.v + cell.v + sum_v * share;
    vec3 ray = pinhole_ray(&frame->camera, u, v);
    if (2 * measured < cell.width * cell.height ||
        (frame->camera.lens != PERCEPT_LENS_IDEAL && !percept_camera_ray(&frame->camera, u, v, &ray)))
        return (vec3){0};
    return vec3_scale(ray, sum * share);
}

typedef struct {
    const percept_frame *frame;
    const table_surface *surface;
    int (*columns)[2];
    float jump;
} reduction;

static void reduce_rows(void *context, pool_part part)
{
    const reduction *work = context;
    const resampling *how = &work->surface->how;
    vec3 *point = work->surface->points + part_begin(part, how->height) * how->width;
    for (int j = (int)part_begin(part, how->height), down[2]; j < part_end(part, how->height); j++) {
        span_of(j, how->scale_v, how->source.height, down);
        for (int i = 0; i < how->width; i++) {
            percept_box cell = {work->columns[i][0], down[0], work->columns[i][1] - work->columns[i][0],
                                down[1] - down[0]};
            /* The same call, but compiled without loops for the commonest size. */
            *point++ = cell.width == 2 && cell.height == 2
                           ? reduce_cell(work->frame, how->source, (percept_box){cell.u, cell.v, 2, 2}, work->jump)
                           : reduce_cell(work->frame, how->source, cell, work->jump);
        }
    }
}

percept_status surface_reduce(percept_job *job, const percept_frame *frame, const surface_request *request,
                              table_surface *surface)
{
    percept_box area = frame->roi.width > 0 ? frame->roi : (percept_box){0, 0, frame->depth.width, frame->depth.height};
    percept_box middle = {area.u + area.width / 4, area.v + area.height / 4, area.width / 2, area.height / 2};
    double range = median_range(&frame->depth, area), side = sqrt(request->max_cells);
    double scale = request->scale > 0 ? request->scale
                                      : MIN(range / frame->camera.fx / request->cell_metres,
                                            MIN(side / sqrt((double)area.width * area.height),
                                                MAX_ELONGATION * side / MAX(area.width, area.height)));
    *surface = (table_surface){
        {area, scale, scale, (int)MAX(lround(area.width * scale), 1), (int)MAX(lround(area.height * scale), 1)},
        .range = range};
    surface->has_support = range > 0 && (support_find(frame, area, MAX_SUPPORT_RANGES * range, &surface->support) ||
                                         support_find(frame, middle, MAX_SUPPORT_RANGES * range, &surface->support));
    if (!surface->has_support)
        return PERCEPT_OK;
    surface->step[0] = 1 / (scale * frame->camera.fx);
    surface->step[1] = 1 / (scale * frame->camera.fy);
    surface->points = job_alloc(job, (size_t)surface->how.width * surface->how.height, sizeof *surface->points);
    reduction work = {frame, surface, job_alloc(job, surface->how.width, sizeof *work.columns),
                      request->keeps_edges ? (float)(EDGE_CELLS * range * surface->step[0]) : 0};
    if (!surface->points || !work.columns)
        return job_failure(job);
    for (int i = 0; i < surface->how.width; i++)
        span_of(i, scale, area.width, work.columns[i]);
    pool_run(job->resources.pool, surface->how.height / POOL_MIN_ROWS, reduce_rows, &work);
    return PERCEPT_OK;
}
