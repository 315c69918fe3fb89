/* A flat patch that is wider than the object cannot be part of it. A real desk has many: boards, books, walls and the
 * floor, none of which need be the largest thing in view. Each is grown from a seed over a grid of cells. */
#include "tasks/pose/search_frame.h"

#include "core/job.h"

enum { SEED_CELLS = 4, FIRST_FIT = 25 };
static const double CELLS_ACROSS = 300;                           /* the frame */
static const double NOISE_DEVIATIONS = 3.5, MIN_TOLERANCE = 0.01; /* the last in diameters */
static const double MIN_EXTENT = 1.15, MIN_AREA = 0.3;            /* diameters, and their squares */
static const double MIN_INLIERS = 0.9;                            /* around a seed */

typedef struct {
    search_frame *frame;
    double diameter;
    int step, columns, rows;
    int *owners; /* for each cell, the last patch that took it; from 1 */
    int *queue;
    int count, patch;
    plane_sums sums;
    vec3 away; /* the plane is where away . point = 1 */
} region_growing;

static size_t pixel_of(const region_growing *grow, int cell)
{
    return (size_t)(cell / grow->columns) * grow->step * grow->frame->width +
           (size_t)(cell % grow->columns) * grow->step;
}

static vec3 point_of(const region_growing *grow, int cell)
{
    return search_frame_point(grow->frame, cell % grow->columns * grow->step, cell / grow->columns * grow->step);
}

static bool lies_on(const region_growing *grow, vec3 point)
{
    double tolerance = MAX(NOISE_DEVIATIONS * grow->frame->noise * point.z * point.z, MIN_TOLERANCE * grow->diameter);
    double off = vec3_dot(grow->away, point) - 1;
    return off * off < tolerance * tolerance * vec3_dot(grow->away, grow->away);
}

static void add_cell(region_growing *grow, int cell)
{
    vec3 point = point_of(grow, cell);
    grow->owners[grow->queue[grow->count++] = cell] = grow->patch;
    plane_sums_add(&grow->sums, point.x / point.z, point.y / point.z, 1 / point.z);
}

/* Starts a region with the block of cells around a seed, and tells whether they are planar. */
static bool seed_region(region_growing *grow, int seed)
{
    grow->sums = (plane_sums){0};
    grow->count = 0;
    grow->patch++;
    for (int row = -SEED_CELLS / 2; row <= SEED_CELLS / 2; row++) {
        for (int column = -SEED_CELLS / 2; column <= SEED_CELLS / 2; column++) {
            int cell = seed + row * grow->columns + column;
            if (grow->frame->roles[pixel_of(grow, cell)] == ROLE_CANDIDATE)
                add_cell(grow, cell);
        }
    }
    int inliers = 0;
    if (grow->count < FIRST_FIT || !plane_sums_solve(&grow->sums, &grow->away, &(double){0}))
        return false;
    for (int i = 0; i < grow->count; i++)
        inliers += lies_on(grow, point_of(grow, grow->queue[i]));
    return inliers >= MIN_INLIERS * grow->count;
}

static void grow_region(region_growing *grow)
{
    for (int done = 0, fitted = grow->count; done < grow->count; done++) {
        int cell = grow->queue[done], column = cell % grow->columns, row = cell / grow->columns;
        const int beside[] = {column > 0 ? cell - 1 : cell, column + 1 < grow->columns ? cell + 1 : cell,
                              row > 0 ? cell - grow->columns : cell,
                              row + 1 < grow->rows ? cell + grow->columns : cell};
        for (size_t i = 0; i < COUNT_OF(beside); i++) {
            if (grow->owners[beside[i]] != grow->patch &&
                grow->frame->roles[pixel_of(grow, beside[i])] == ROLE_CANDIDATE &&
                lies_on(grow, point_of(grow, beside[i])))
                add_cell(grow, beside[i]);
        }
        if (2 * grow->count >= 3 * fitted && plane_sums_solve(&grow->sums, &grow->away, &(double){0}))
            fitted = grow->count;
    }
}

static bool is_large(const region_growing *grow)
{
    vec3 last = point_of(grow, grow->queue[grow->count - 1]);
    double extent = 0, area = 0, pixel = grow->step / grow->frame->camera.fx;
    for (int i = 0; i < grow->count; i++) {
        vec3 point = point_of(grow, grow->queue[i]);
        extent = MAX(extent, vec3_length(vec3_subtract(point, last)));
        area += pixel * pixel * point.z * point.z * point.z * vec3_length(grow->away);
    }
    return extent > MIN_EXTENT * grow->diameter && area > MIN_AREA * grow->diameter * grow->diameter;
}

static void remove_plane(const region_growing *grow)
{
    search_frame *frame = grow->frame;
    int number = frame->plane_count < MAX_PLANES ? ++frame->plane_count : 0;
    frame->planes[number] =
        (support_plane){vec3_scale(vec3_unit(grow->away), -1), .offset = 1 / vec3_length(grow->away)};
    for (int i = 0; i < grow->count; i++) {
        int u0 = grow->queue[i] % grow->columns * grow->step, v0 = grow->queue[i] / grow->columns * grow->step;
        for (int v = MAX(v0 - grow->step + 1, 0); v < MIN(v0 + grow->step, frame->height); v++) {
            for (int u = MAX(u0 - grow->step + 1, 0); u < MIN(u0 + grow->step, frame->width); u++) {
                size_t at = (size_t)v * frame->width + u;
                if (frame->roles[at] == ROLE_CANDIDATE && lies_on(grow, search_frame_point(frame, u, v))) {
                    frame->roles[at] = ROLE_OTHER;
                    frame->plane_of[at] = (uint8_t)number;
                }
            }
        }
    }
}

percept_status search_frame_remove_planes(percept_job *job, search_frame *frame, double diameter)
{
    int step = (int)(MAX(frame->width, frame->height) / CELLS_ACROSS) + 1;
    region_growing grow = {frame, diameter, step, (int)divide_up(frame->width, step),
                           .rows = (int)divide_up(frame->height, step)};
    size_t cells = (size_t)grow.columns * grow.rows;
    bool *grown = job_zeroed(job, cells, sizeof *grown);
    grow.owners = job_zeroed(job, cells, sizeof *grow.owners);
    grow.queue = job_alloc(job, cells, sizeof *grow.queue);
    if (!grown || !grow.owners || !grow.queue)
        return job_failure(job);
    for (int row = SEED_CELLS; row < grow.rows - SEED_CELLS; row += SEED_CELLS) {
        for (int column = SEED_CELLS; column < grow.columns - SEED_CELLS; column += SEED_CELLS) {
            if (grown[row * grow.columns + column] || !seed_region(&grow, row * grow.columns + column))
                continue;
            grow_region(&grow);
            for (int i = 0; i < grow.count; i++)
                grown[grow.queue[i]] = true;
            if (is_large(&grow))
                remove_plane(&grow);
        }
        TRY(job_check(job));
    }
    return PERCEPT_OK;
}
