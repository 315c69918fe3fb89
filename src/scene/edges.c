/* On a plane 1 / z is linear along any line of pixels, so a large second difference between cells marks an edge. Ripple
 * is the deviation from a plane in windows that have no edge. */
#include "scene/edges.h"

#include "core/statistics.h"
#include "geometry/plane_sums.h"
#include "scene/tuning.h"

enum {
    MAX_SAMPLES = CELLS_ACROSS * CELLS_ACROSS / (RIPPLE_WINDOW / 2) / (RIPPLE_WINDOW / 2),
    MIN_WINDOWS = 5,
    MIN_EDGE_SAMPLES = 8
};
static const double SQRT_6 = 2.449; /* a second difference's deviation, over that of its terms */

static void find_edges(const sensor_noise *noise, coarse_cloud *cloud)
{
    for (int row = 0, at = 0; row < cloud->rows; row++) {
        for (int column = 0; column < cloud->columns; column++, at++) {
            const vec3 *point = &cloud->points[at];
            bool is_edge = row == 0 || column == 0 || row + 1 == cloud->rows || column + 1 == cloud->columns;
            double z = point->z, limit = EDGE_DEVIATIONS * SQRT_6 * noise_white(noise, z) + MIN_EDGE * z;
            for (int axis = 0; axis < 2 && !is_edge; axis++) {
                double a = point[axis ? -cloud->columns : -1].z, b = point[axis ? cloud->columns : 1].z;
                is_edge = !(z > 0 && a > 0 && b > 0 && fabs(z * (a + b) - 2 * a * b) * z < limit * a * b);
            }
            cloud->is_edge[at] = is_edge;
        }
    }
}

/* False if more than a tenth of the window is edges. */
static bool window_deviation(const coarse_cloud *cloud, int corner, double *deviation, double *z)
{
    plane_sums sums = {0};
    for (int row = 0, edges = 0; row < RIPPLE_WINDOW; row += 2) {
        for (int at = corner + row * cloud->columns, end = at + RIPPLE_WINDOW; at < end; at += 2) {
            double w = 1 / cloud->points[at].z;
            if (!cloud->is_edge[at])
                plane_sums_add(&sums, cloud->points[at].x * w, cloud->points[at].y * w, w);
            else if (40 * ++edges > RIPPLE_WINDOW * RIPPLE_WINDOW)
                return false;
        }
    }
    *z = sums.count / sums.w;
    return plane_sums_solve(&sums, &(vec3){0}, deviation);
}

/* Ripple is everywhere, and objects only add to it, so the flattest windows tell it. */
static double measure_ripple(const coarse_cloud *cloud, const sensor_noise *noise)
{
    double values[MAX_SAMPLES], z;
    int count = 0;
    for (int row = 1; row + RIPPLE_WINDOW < cloud->rows; row += RIPPLE_WINDOW / 2) {
        for (int column = 1; column + RIPPLE_WINDOW < cloud->columns; column += RIPPLE_WINDOW / 2) {
            if (window_deviation(cloud, row * cloud->columns + column, &values[count], &z))
                values[count++] *= z * z / noise_factor(noise, z);
        }
    }
    double flattest = count < MIN_WINDOWS ? 0 : quantile(values, count, FLATTEST_SHARE),
           white = FLATTEST_WHITE * noise->white;
    return sqrt(fmax(flattest * flattest - white * white, 0)) / FLATTEST_RIPPLE;
}

/* A step's height over its steepest part. Sloping faces look like wide steps, so the sharper ones count. */
static double measure_edge_width(const depth_view *view, const coarse_cloud *cloud, const sensor_noise *noise)
{
    double widths[MAX_SAMPLES];
    int count = 0, reach = 2 * cloud->step;
    for (int row = 0; row < cloud->rows; row += 2) {
        for (int column = 2; column + 2 < cloud->columns && count < MAX_SAMPLES; column++) {
            if (!cloud->is_edge[row * cloud->columns + column])
                continue;
            const float *z = view->z + ((size_t)row * view->width + column) * cloud->step;
            float steepest = 0, rise = fabsf(z[reach] - z[-reach]), nearest = z[-reach];
            for (int i = -reach; i < reach; i++) {
                steepest = MAX(steepest, fabsf(z[i + 1] - z[i]));
                nearest = MIN(nearest, z[i + 1]);
            }
            if (nearest > 0 && rise > 20 * noise_white(noise, *z) + 2 * cloud->pitch * *z)
                widths[count++] = rise / steepest;
        }
    }
    return count < MIN_EDGE_SAMPLES ? 1 : fmax(quantile(widths, count, 0.25), 1);
}

percept_status coarse_cloud_create(percept_job *job, const depth_view *view, sensor_noise *noise, coarse_cloud *cloud)
{
    int step = (int)divide_up(MAX(view->width, view->height), CELLS_ACROSS);
    *cloud = (coarse_cloud){step, (int)divide_up(view->width, step), (int)divide_up(view->height, step),
                            .pitch = step / view->camera.fx};
    cloud->points = job_alloc(job, (size_t)cloud->columns * cloud->rows, sizeof *cloud->points);
    cloud->is_edge = job_alloc(job, cloud->columns, cloud->rows);
    if (!cloud->points || !cloud->is_edge)
        return job_failure(job);
    for (int row = 0; row < cloud->rows; row++) {
        for (int column = 0; column < cloud->columns; column++)
            cloud->points[row * cloud->columns + column] = view_point(view, column * step, row * step);
    }
    find_edges(noise, cloud);
    noise->ripple = measure_ripple(cloud, noise);
    noise->total = hypot(noise->white, noise->ripple);
    noise->edge_width = measure_edge_width(view, cloud, noise);
    return PERCEPT_OK;
}
