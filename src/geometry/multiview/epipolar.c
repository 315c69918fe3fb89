#include "geometry/multiview/epipolar.h"

#include "core/common.h"
#include "geometry/eigen.h"
#include "geometry/vector.h"

enum { UNKNOWNS = 9, SAMPLE_SIZE = 8, SAMPLES = 64 };

/* LAPACK's; Debian ships no header for it. The last two are the lengths of the Fortran strings. */
void dsyev_(const char *job, const char *triangle, const int *size, double *matrix, const int *stride, double *values,
            double *work, const int *work_size, int *failure, size_t job_length, size_t triangle_length);

typedef struct {
    vec3 rows[3];
} fundamental_matrix;

static void add_constraint(const point_pair *pair, double moments[UNKNOWNS][UNKNOWNS])
{
    double x = pair->first[0], y = pair->first[1], u = pair->second[0], v = pair->second[1];
    const double row[] = {u * x, u * y, u, v * x, v * y, v, x, y, 1};
    for (int i = 0; i < UNKNOWNS; i++) {
        for (int j = 0; j < UNKNOWNS; j++)
            moments[i][j] += row[i] * row[j];
    }
}

/* The eight-point algorithm: the least eigenvector, brought to rank two. */
static fundamental_matrix solve(double moments[UNKNOWNS][UNKNOWNS])
{
    double values[UNKNOWNS], work[8 * UNKNOWNS], square[EIGEN_MAX][EIGEN_MAX] = {0};
    const int size = UNKNOWNS, work_size = COUNT_OF(work);
    dsyev_("V", "U", &size, moments[0], &size, values, work, &work_size, &(int){0}, 1, 1);
    const double *least = moments[0];
    for (int k = 0; k < 27; k++)
        square[k / 3 % 3][k % 3] += least[k / 9 * 3 + k / 3 % 3] * least[k / 9 * 3 + k % 3];
    eigen_system system = eigen_solve(3, square);
    vec3 epipole = vec3_from(system.vectors[2]);
    fundamental_matrix f;
    for (int i = 0; i < 3; i++)
        f.rows[i] = vec3_step(vec3_from(least + 3 * i), -vec3_dot(vec3_from(least + 3 * i), epipole), epipole);
    return f;
}

/* By Sampson's distance. */
static int mark(point_pair *pairs, int count, const fundamental_matrix *f, double tolerance)
{
    int inliers = 0;
    for (point_pair *pair = pairs; pair < pairs + count; pair++) {
        vec3 a = {pair->first[0], pair->first[1], 1}, b = {pair->second[0], pair->second[1], 1};
        vec3 line = {vec3_dot(f->rows[0], a), vec3_dot(f->rows[1], a), vec3_dot(f->rows[2], a)},
             back = vec3_step(vec3_step(f->rows[2], b.x, f->rows[0]), b.y, f->rows[1]);
        double error = vec3_dot(line, b);
        inliers += pair->is_inlier =
            error * error <=
            tolerance * tolerance * (line.x * line.x + line.y * line.y + back.x * back.x + back.y * back.y);
    }
    return inliers;
}

static fundamental_matrix refit(const point_pair *pairs, int count)
{
    double moments[UNKNOWNS][UNKNOWNS] = {0};
    for (int i = 0; i < count; i++) {
        if (pairs[i].is_inlier)
            add_constraint(&pairs[i], moments);
    }
    return solve(moments);
}

void epipolar_mark_inliers(point_pair *pairs, int count, double tolerance)
{
    fundamental_matrix best = {{{0, 0, 0}, {0, 0, 0}, {0, 0, 1}}}; /* which nothing fits */
    uint64_t random = 0;
    for (int sample = 0, most = SAMPLE_SIZE; sample < SAMPLES && most < count; sample++) {
        double moments[UNKNOWNS][UNKNOWNS] = {0};
        for (int i = 0; i < SAMPLE_SIZE; i++) /* one from each eighth, so that they differ and lie apart */
            add_constraint(&pairs[i * count / SAMPLE_SIZE + random_next(&random) % (uint64_t)(count / SAMPLE_SIZE)],
                           moments);
        fundamental_matrix f = solve(moments);
        for (int inliers; (inliers = mark(pairs, count, &f, tolerance)) > most; f = refit(pairs, count)) {
            most = inliers;
            best = f;
        }
    }
    mark(pairs, count, &best, tolerance);
}
