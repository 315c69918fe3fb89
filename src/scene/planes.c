/* Region growing over the coarse cloud. A seed is a smooth block of cells, and its plane is refitted as it grows. */
#include "scene/planes.h"

#include "geometry/plane_sums.h"

#include <limits.h>

enum { SEED_STRIDE = 3 };

typedef struct {
    const coarse_cloud *cloud;
    plane_set *planes;
    float *tolerances; /* by cell; negative where it has no point or belongs to a patch */
    int *owners;       /* by cell: the last region that took it, from 1 */
    int *members, count, region;
    plane_sums sums;
    plane plane;
} region_grower;

static void take(region_grower *grow, int cell)
{
    vec3 point = grow->cloud->points[cell];
    double w = 1 / point.z;
    grow->owners[grow->members[grow->count++] = cell] = grow->region;
    plane_sums_add(&grow->sums, point.x * w, point.y * w, w);
}

static bool refit(region_grower *grow)
{
    vec3 abc;
    if (!plane_sums_solve(&grow->sums, &abc, &(double){0}))
        return false;
    grow->plane = plane_from_inverse_depth(abc);
    return true;
}

static bool seed(region_grower *grow, int middle)
{
    grow->sums = (plane_sums){0};
    grow->count = 0;
    grow->region++;
    for (int i = 0; i < 9; i++) {
        int cell = middle + (i / 3 - 1) * grow->cloud->columns + i % 3 - 1;
        if (grow->cloud->is_edge[cell] || grow->tolerances[cell] < 0)
            return false;
    }
    for (int i = 0; i < 9; i++)
        take(grow, middle + (i / 3 - 1) * grow->cloud->columns + i % 3 - 1);
    return refit(grow);
}

static void expand(region_grower *grow)
{
    const int columns = grow->cloud->columns, cells = columns * grow->cloud->rows;
    for (int done = 0, fitted = grow->count; done < grow->count; done++) {
        int cell = grow->members[done], column = cell % columns;
        const int beside[] = {cell - (column > 0), cell + (column + 1 < columns),
                              cell >= columns ? cell - columns : cell, cell + columns < cells ? cell + columns : cell};
        for (size_t i = 0; i < COUNT_OF(beside); i++) {
            if (grow->owners[beside[i]] != grow->region &&
                fabs(height_above(&grow->plane, grow->cloud->points[beside[i]])) < grow->tolerances[beside[i]])
                take(grow, beside[i]);
        }
        if (3 * grow->count >= 4 * fitted && refit(grow))
            fitted = grow->count;
    }
    refit(grow);
}

static void keep_patch(region_grower *grow)
{
    const coarse_cloud *cloud = grow->cloud;
    int label = ++grow->planes->count, low[] = {INT_MAX, INT_MAX}, high[] = {0, 0};
    vec3 last = cloud->points[grow->members[grow->count - 1]];
    double cubes = 0, farthest = 0;
    for (const int *cell = grow->members; cell < grow->members + grow->count; cell++) {
        vec3 point = cloud->points[*cell], apart = vec3_subtract(point, last);
        const int place[] = {*cell % cloud->columns, *cell / cloud->columns};
        for (int axis = 0; axis < 2; axis++) {
            low[axis] = MIN(low[axis], place[axis] * cloud->step);
            high[axis] = MAX(high[axis], place[axis] * cloud->step + 1);
        }
        farthest = MAX(farthest, vec3_dot(apart, apart));
        cubes += point.z * point.z * point.z;
        grow->planes->labels[*cell] = (uint8_t)label;
        grow->tolerances[*cell] = -1;
    }
    grow->planes->patches[label] = (planar_patch){grow->plane,
                                                  {low[0], low[1], high[0] - low[0], high[1] - low[1]},
                                                  cubes * cloud->pitch * cloud->pitch / grow->plane.offset,
                                                  sqrt(farthest)};
}

percept_status planes_find(percept_job *job, const coarse_cloud *cloud, const sensor_noise *noise, plane_set *planes)
{
    size_t cells = (size_t)cloud->columns * cloud->rows;
    region_grower grow = {cloud, planes, job_alloc(job, cells, sizeof(float)), job_zeroed(job, cells, sizeof(int)),
                          .members = job_alloc(job, cells, sizeof(int))};
    *planes = (plane_set){.labels = job_zeroed(job, cells, 1)};
    if (!grow.tolerances || !grow.owners || !grow.members || !planes->labels)
        return job_failure(job);
    for (size_t cell = 0; cell < cells; cell++)
        grow.tolerances[cell] = cloud->points[cell].z > 0 ? (float)plane_tolerance(noise, cloud->points[cell].z) : -1;
    for (int row = 2; row + 2 < cloud->rows; row += SEED_STRIDE) {
        for (int column = 2; column + 2 < cloud->columns && planes->count < MAX_PLANES; column += SEED_STRIDE) {
            if (grow.owners[row * cloud->columns + column] || !seed(&grow, row * cloud->columns + column))
                continue;
            expand(&grow);
            if (grow.count >= MIN_PLANE_CELLS)
                keep_patch(&grow);
        }
    }
    job_release(job, grow.members);
    job_release(job, grow.owners);
    job_release(job, grow.tolerances);
    return PERCEPT_OK;
}
