#include "scene/height_map.h"

#include "core/pool.h"
#include "core/statistics.h"
#include "scene/support.h"

enum { RANGE_GRID = 24, MAX_ELONGATION = 3 };
static const double EDGE_CELLS = 3;
/* Metres under the lowest points. Networks find nothing that does not rise above the support. */
static const double UNSEEN_SUPPORT_DROP = 0.02;

static double median_range(const percept_scene *scene, percept_box area)
{
    double ranges[RANGE_GRID * RANGE_GRID];
    int count = 0;
    for (int row = 0; row < RANGE_GRID; row++) {
        for (int column = 0; column < RANGE_GRID; column++) {
            size_t v = area.v + (2 * row + 1) * area.height / (2 * RANGE_GRID),
                   u = area.u + (2 * column + 1) * area.width / (2 * RANGE_GRID);
            count += (ranges[count] = scene->view.z[v * scene->view.width + u]) > 0;
        }
    }
    return count > 0 ? median(ranges, count) : scene->noise.range;
}

/* The pixels of a cell, along one axis: at least one. */
static void span_of(int cell, double scale, int size, int span[2])
{
    span[0] = MIN((int)(scale < 1 ? cell / scale + 0.5 : (cell + 0.5) / scale), size - 1);
    span[1] = CLAMP((int)((cell + 1) / scale + 0.5), span[0] + 1, size);
}

/* The mean of the measured pixels, or of those within `jump` of the nearest. A hole if under half were measured. Flying
 * pixels count, since thin handles and blades are made of them. */
INLINE vec3 reduce_cell(const depth_view *view, percept_box area, percept_box cell, float jump)
{
    const float *corner = view->z + (size_t)(area.v + cell.v) * view->width + area.u + cell.u;
    float limit = INFINITY, sum = 0;
    int kept = 0, measured = 0, sum_u = 0, sum_v = 0;
    for (int v = 0; v < cell.height && jump > 0; v++) {
        for (int u = 0; u < cell.width; u++) {
            float z = fabsf(corner[(size_t)v * view->width + u]);
            limit = z > 0 ? MIN(limit, z + jump) : limit;
        }
    }
    for (int v = 0; v < cell.height; v++) {
        for (int u = 0; u < cell.width; u++) {
            float z = fabsf(corner[(size_t)v * view->width + u]);
            int counts = (z > 0) & (z <= limit);
            measured += z > 0;
            kept += counts;
            sum += (float)counts * z;
            sum_u += counts * u;
            sum_v += counts * v;
        }
    }
    if (2 * measured < cell.width * cell.height)
        return (vec3){0};
    double share = 1.0 / kept;
    return vec3_scale(view_ray(view, area.u + cell.u + sum_u * share, area.v + cell.v + sum_v * share), sum * share);
}

typedef struct {
    const depth_view *view;
    const height_map *map;
    int (*columns)[2];
    float jump;
} reduction;

static void reduce_rows(void *context, pool_part part)
{
    const reduction *work = context;
    const resampling *how = &work->map->how;
    vec3 *point = work->map->points + part_begin(part, how->height) * how->width;
    for (int j = (int)part_begin(part, how->height), down[2]; j < part_end(part, how->height); j++) {
        span_of(j, how->scale_v, how->source.height, down);
        for (int i = 0; i < how->width; i++) {
            percept_box cell = {work->columns[i][0], down[0], work->columns[i][1] - work->columns[i][0],
                                down[1] - down[0]};
            /* The same call, but compiled without loops for the commonest sizes. */
            if (cell.width == 1 && cell.height == 1)
                *point++ = reduce_cell(work->view, how->source, (percept_box){cell.u, cell.v, 1, 1}, 0);
            else if (cell.width == 2 && cell.height == 2)
                *point++ = reduce_cell(work->view, how->source, (percept_box){cell.u, cell.v, 2, 2}, work->jump);
            else
                *point++ = reduce_cell(work->view, how->source, cell, work->jump);
        }
    }
}

percept_status height_map_create(percept_job *job, const percept_frame *frame, const height_map_request *request,
                                 height_map *map)
{
    const percept_scene *scene;
    TRY(scene_of(job, frame, SCENE_SUPPORT, &scene));
    percept_box area = frame_region(frame);
    double range = median_range(scene, area), side = sqrt(request->max_cells);
    double scale = request->scale > 0 ? request->scale
                                      : MIN(range / frame->camera.fx / request->cell_metres,
                                            MIN(side / sqrt((double)area.width * area.height),
                                                MAX_ELONGATION * side / MAX(area.width, area.height)));
    percept_box part = request->part.width > 0 ? request->part : area;
    *map = (height_map){
        {part, scale, scale, (int)MAX(lround(part.width * scale), 1), (int)MAX(lround(part.height * scale), 1)},
        .range = range};
    map->support = frame->roi.width > 0 ? support_within(scene, area) : scene->support;
    map->support.plane.offset += map->support.kind == SUPPORT_SEEN ? 0 : UNSEEN_SUPPORT_DROP;
    map->step[0] = 1 / (scale * frame->camera.fx);
    map->step[1] = 1 / (scale * frame->camera.fy);
    map->points = job_alloc(job, (size_t)map->how.width * map->how.height, sizeof *map->points);
    reduction work = {&scene->view, map, job_alloc(job, map->how.width, sizeof *work.columns),
                      request->keeps_edges ? (float)(EDGE_CELLS * range * map->step[0]) : 0};
    if (!map->points || !work.columns)
        return job_failure(job);
    for (int i = 0; i < map->how.width; i++)
        span_of(i, scale, part.width, work.columns[i]);
    pool_run(job->resources.pool, map->how.height / POOL_MIN_ROWS, reduce_rows, &work);
    return PERCEPT_OK;
}
