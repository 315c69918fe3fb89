#include "cli/eval/instance_scores.h"

#include <math.h>

static const double BOUNDARY_TOLERANCE = 0.003; /* of the diagonal, rounded up: 3 pixels at 640x480 */
static const double WELL_FOUND = 0.75;

/* The Hungarian method, with potentials. Rows and columns count from 1, and 0 is a sentinel. */
typedef struct {
    int size;
    const double *gains;
    double *row_potential, *column_potential, *slack;
    int *row_of, *came_from; /* for each column */
    bool *visited;
} assignment;

/* Visits a column, and gives the unvisited one that is then cheapest to reach. */
static int visit(const assignment *work, int column)
{
    int row = work->row_of[column], next = 0;
    double least = INFINITY;
    work->visited[column] = true;
    for (int j = 1; j < work->size; j++) {
        double cost = -work->gains[(size_t)row * work->size + j] - work->row_potential[row] - work->column_potential[j];
        if (work->visited[j])
            continue;
        if (cost < work->slack[j]) {
            work->slack[j] = cost;
            work->came_from[j] = column;
        }
        next = work->slack[j] < least ? j : next;
        least = MIN(least, work->slack[j]);
    }
    for (int j = 0; j < work->size; j++) {
        if (work->visited[j]) {
            work->row_potential[work->row_of[j]] += least;
            work->column_potential[j] -= least;
        } else {
            work->slack[j] -= least;
        }
    }
    return next;
}

static percept_status assign(percept_job *job, int size, const double *gains, int **row_of)
{
    double *reals = job_zeroed(job, 3 * (size_t)size, sizeof *reals);
    int *indices = *row_of = job_zeroed(job, 2 * (size_t)size, sizeof *indices);
    bool *visited = job_alloc(job, size, sizeof *visited);
    if (!reals || !indices || !visited)
        return job_failure(job);
    assignment work = {size, gains, reals, reals + size, reals + 2 * (size_t)size, indices, indices + size, visited};
    for (int row = 1; row < size; row++) {
        for (int j = 0; j < size; j++) {
            work.slack[j] = INFINITY;
            visited[j] = false;
        }
        int column = 0;
        for (work.row_of[0] = row; work.row_of[column];)
            column = visit(&work, column);
        for (; column; column = work.came_from[column])
            work.row_of[column] = work.row_of[work.came_from[column]];
    }
    return PERCEPT_OK;
}

typedef struct {
    int width, height;
    const uint16_t *numbers;
} picture;

/* The distinct objects whose boundary a pixel is: as in the published code, those that change between it and its
 * neighbours to the right and below. */
static int boundaries_at(const picture *mask, int u, int v, uint16_t objects[4])
{
    int count = 0;
    bool has_background = false;
    for (int k = 0; k < 4; k++) {
        size_t row = MIN(v + k / 2, mask->height - 1);
        uint16_t number = mask->numbers[row * mask->width + MIN(u + k % 2, mask->width - 1)];
        bool known = number == 0;
        for (int i = 0; i < count; i++)
            known |= objects[i] == number;
        has_background |= number == 0;
        objects[count] = number;
        count += !known;
    }
    return count + has_background > 1 ? count : 0;
}

static bool boundary_is_near(const picture *mask, int number, int u, int v)
{
    int radius = (int)ceil(BOUNDARY_TOLERANCE * hypot(mask->width, mask->height));
    for (int y = MAX(v - radius, 0); y <= MIN(v + radius, mask->height - 1); y++) {
        for (int x = MAX(u - radius, 0); x <= MIN(u + radius, mask->width - 1); x++) {
            uint16_t objects[4];
            int count =
                (x - u) * (x - u) + (y - v) * (y - v) <= radius * radius ? boundaries_at(mask, x, y, objects) : 0;
            for (int i = 0; i < count; i++) {
                if (objects[i] == number)
                    return true;
            }
        }
    }
    return false;
}

/* With nothing to count, nothing is wrong. */
static double share(double part, double whole)
{
    return whole > 0 ? part / whole : 1;
}

/* Of the boundary pixels of one mask's objects, those near the boundary of their partner in the other. */
static double boundary_share(const picture *own, const picture *other, const int *partner_of)
{
    double near = 0, all = 0;
    for (int v = 0; v < own->height; v++) {
        for (int u = 0; u < own->width; u++) {
            uint16_t objects[4];
            int count = boundaries_at(own, u, v, objects);
            all += count;
            for (int i = 0; i < count; i++)
                near += boundary_is_near(other, partner_of[objects[i]], u, v);
        }
    }
    return share(near, all);
}

static f_measure f_of(double precision, double recall)
{
    return (f_measure){precision, recall, precision + recall > 0 ? 2 * precision * recall / (precision + recall) : 0};
}

percept_status instance_scores_compute(percept_job *job, int width, int height, numbered_mask truth,
                                       numbered_mask found, instance_scores *scores)
{
    size_t size = MAX(truth.count, found.count) + 1;
    double *shared = job_zeroed(job, size * size, sizeof *shared), *f = job_zeroed(job, size * size, sizeof *f);
    double *true_area = job_zeroed(job, size, sizeof(double)), *found_area = job_zeroed(job, size, sizeof(double));
    int *segment_of = job_zeroed(job, size, sizeof *segment_of), *object_of;
    if (!shared || !f || !true_area || !found_area || !segment_of)
        return job_failure(job);
    for (size_t i = 0; i < (size_t)width * height; i++) {
        shared[truth.numbers[i] * size + found.numbers[i]]++;
        true_area[truth.numbers[i]]++;
        found_area[found.numbers[i]]++;
    }
    for (size_t i = 0; i < size * size; i++)
        f[i] = 2 * shared[i] / MAX(true_area[i / size] + found_area[i % size], 1);
    TRY(assign(job, (int)size, f, &object_of));
    *scores = (instance_scores){0};
    double matched = 0, pixels = (double)width * height;
    for (size_t segment = 1; segment < size; segment++) {
        size_t object = object_of[segment];
        segment_of[object] = (int)segment;
        matched += shared[object * size + segment];
        scores->objects += true_area[object] > 0;
        scores->segments += found_area[segment] > 0;
        scores->well_found += f[object * size + segment] > WELL_FOUND;
    }
    picture true_mask = {width, height, truth.numbers}, found_mask = {width, height, found.numbers};
    scores->overlap = f_of(share(matched, pixels - found_area[0]), share(matched, pixels - true_area[0]));
    scores->boundary =
        f_of(boundary_share(&found_mask, &true_mask, object_of), boundary_share(&true_mask, &found_mask, segment_of));
    return PERCEPT_OK;
}
