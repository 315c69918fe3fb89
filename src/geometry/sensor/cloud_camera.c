#include "geometry/sensor/cloud_camera.h"

#include "core/statistics.h"
#include "geometry/cholesky.h"

#include <stdlib.h>

enum { MAX_SAMPLES = 1 << 14, LENS_UNKNOWNS = 9, LENS_ITERATIONS = 4 };
/* Root mean square, in pixels. Points that follow no lattice lie 0.29 from the nearest centre, along each axis. */
static const double MAX_LATTICE_ERROR = 0.15, EXACT_FIT = 0.05, MAX_FIT_ERROR = 0.5;
/* With fewer, evenly spread points leave a pattern of empty pixels. */
static const double POINTS_PER_PIXEL = 1.5;

percept_status cloud_survey_make(percept_job *job, const percept_point_cloud *cloud, cloud_survey *survey)
{
    size_t count = (size_t)cloud->width * cloud->height;
    *survey = (cloud_survey){.low = {INFINITY, INFINITY}, .high = {-INFINITY, -INFINITY}};
    for (const float *point = cloud->xyz; point < cloud->xyz + 3 * count; point += 3) {
        survey->measured += point_is_measured(point);
        survey->negative += point[2] < 0 && point_is_measured(point);
        if (!point_is_in_view(point))
            continue;
        survey->in_view++;
        for (int k = 0; k < 2; k++) {
            survey->low[k] = MIN(survey->low[k], point[k] / point[2]);
            survey->high[k] = MAX(survey->high[k], point[k] / point[2]);
        }
    }
    size_t wanted = MIN(survey->in_view, MAX_SAMPLES), left = survey->in_view;
    survey->samples = job_alloc(job, wanted, sizeof *survey->samples);
    survey->scratch = job_alloc(job, wanted, sizeof *survey->scratch);
    if (!survey->samples || !survey->scratch)
        return job_failure(job);
    /* Knuth's selection sampling. A fixed stride could fall in step with the rows. */
    uint64_t state = 0;
    for (size_t i = 0; wanted > 0; i++) {
        const float *point = cloud->xyz + 3 * i;
        if (!point_is_in_view(point) || (random_next(&state) >> 32) * left-- >> 32 >= wanted)
            continue;
        wanted--;
        survey->samples[survey->sample_count++] =
            (cloud_sample){{(double)point[0] / point[2], (double)point[1] / point[2]},
                           point[2],
                           {(int)(i % cloud->width), (int)(i / cloud->width)}};
    }
    return job_check(job);
}

static void project_sample(const percept_camera *camera, const cloud_sample *sample, double pixel[2])
{
    percept_camera_project(camera, (percept_vector){sample->ray[0], sample->ray[1], 1}, &pixel[0], &pixel[1]);
}

bool cloud_is_from_camera(const cloud_survey *survey, const percept_camera *camera)
{
    double squares[2] = {0}, pixel[2];
    for (int i = 0; i < survey->sample_count; i++) {
        project_sample(camera, &survey->samples[i], pixel);
        for (int k = 0; k < 2; k++)
            squares[k] += pow(pixel[k] - round(pixel[k]), 2);
    }
    double limit = survey->sample_count * pow(MAX_LATTICE_ERROR, 2);
    return squares[0] < limit && squares[1] < limit;
}

/* Least squares for y = slope * x + offset. */
typedef struct {
    double count, x, y, xx, xy;
} line_sums;

static void line_add(line_sums *sums, double x, double y)
{
    *sums = (line_sums){sums->count + 1, sums->x + x, sums->y + y, sums->xx + x * x, sums->xy + x * y};
}

static void line_solve(const line_sums *sums, double *slope, double *offset)
{
    *slope = (sums->count * sums->xy - sums->x * sums->y) / (sums->count * sums->xx - sums->x * sums->x);
    *offset = (sums->y - *slope * sums->x) / sums->count;
}

static double fit_error(const cloud_survey *survey, const percept_camera *camera)
{
    double squares = 0, pixel[2];
    for (const cloud_sample *sample = survey->samples; sample < survey->samples + survey->sample_count; sample++) {
        project_sample(camera, sample, pixel);
        squares += pow(pixel[0] - sample->pixel[0], 2) + pow(pixel[1] - sample->pixel[1], 2);
    }
    return sqrt(squares / survey->sample_count);
}

/* One Gauss-Newton step for fx, fy, cx, cy and plumb_bob's coefficients. */
static bool refine_lens(const cloud_survey *survey, percept_camera *camera)
{
    double hessian[CHOLESKY_MAX][CHOLESKY_MAX] = {0}, step[CHOLESKY_MAX] = {0}, pixel[2];
    for (const cloud_sample *sample = survey->samples; sample < survey->samples + survey->sample_count; sample++) {
        project_sample(camera, sample, pixel);
        double x = sample->ray[0], y = sample->ray[1], r2 = x * x + y * y, fx = camera->fx, fy = camera->fy;
        const double jacobian[2][LENS_UNKNOWNS] = {
            {(pixel[0] - camera->cx) / fx, 0, 1, 0, fx * x * r2, fx * x * r2 * r2, fx * 2 * x * y,
             fx * (r2 + 2 * x * x), fx * x * r2 * r2 * r2},
            {0, (pixel[1] - camera->cy) / fy, 0, 1, fy * y * r2, fy * y * r2 * r2, fy * (r2 + 2 * y * y),
             fy * 2 * x * y, fy * y * r2 * r2 * r2}};
        for (int i = 0; i < LENS_UNKNOWNS; i++) {
            step[i] += jacobian[0][i] * (sample->pixel[0] - pixel[0]) + jacobian[1][i] * (sample->pixel[1] - pixel[1]);
            for (int j = 0; j <= i; j++)
                hessian[i][j] += jacobian[0][i] * jacobian[0][j] + jacobian[1][i] * jacobian[1][j];
        }
    }
    if (!cholesky_solve(LENS_UNKNOWNS, hessian, step))
        return false;
    camera->fx += step[0];
    camera->fy += step[1];
    camera->cx += step[2];
    camera->cy += step[3];
    for (int i = 4; i < LENS_UNKNOWNS; i++)
        camera->distortion[i - 4] += step[i];
    return true;
}

bool cloud_fit_camera(const percept_point_cloud *cloud, const cloud_survey *survey, percept_camera *camera)
{
    line_sums sums[2] = {0};
    for (const cloud_sample *sample = survey->samples; sample < survey->samples + survey->sample_count; sample++) {
        for (int k = 0; k < 2; k++)
            line_add(&sums[k], sample->ray[k], sample->pixel[k]);
    }
    *camera = (percept_camera){.cropped = true};
    line_solve(&sums[0], &camera->fx, &camera->cx);
    line_solve(&sums[1], &camera->fy, &camera->cy);
    double error = fit_error(survey, camera);
    if (cloud->height < 2 || !(fabs(camera->fx) > 1 && fabs(camera->fy) > 1 && isfinite(error)))
        return false;
    percept_camera distorted = *camera;
    distorted.lens = PERCEPT_LENS_PLUMB_BOB;
    bool is_solved = error > EXACT_FIT;
    for (int i = 0; is_solved && i < LENS_ITERATIONS; i++)
        is_solved = refine_lens(survey, &distorted);
    if (is_solved && fit_error(survey, &distorted) < error / 2)
        *camera = distorted;
    return fit_error(survey, camera) < MAX_FIT_ERROR;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The gap between sorted values in which a random place along them most often falls. Those between objects are left
 * out. On a lattice it is the pitch, less the values' scatter. */
static double typical_gap(const double *sorted, int count)
{
    enum { OCTAVES = 32, PER_OCTAVE = 4 };
    double lengths[OCTAVES * PER_OCTAVE] = {0}, widest = (sorted[count - 1] - sorted[0]) / 16;
    int best = 0;
    for (int i = 1; i < count; i++) {
        double gap = sorted[i] - sorted[i - 1], rank = gap > 0 ? PER_OCTAVE * log2(widest / gap) : -1;
        if (rank >= 0 && rank < OCTAVES * PER_OCTAVE)
            lengths[(int)rank] += gap;
    }
    for (int rank = 1; rank < OCTAVES * PER_OCTAVE; rank++)
        best = lengths[rank] > lengths[best] ? rank : best;
    return widest * exp2(-(best + 0.5) / PER_OCTAVE);
}

/* A cloud that came from a pinhole picture still has its columns, or rows, as clusters of x / z, or y / z. */
static void fit_lattice(const cloud_survey *survey, int axis, double *focal, double *centre)
{
    double *values = survey->scratch;
    int count = survey->sample_count;
    for (int i = 0; i < count; i++)
        values[i] = survey->samples[i].ray[axis];
    qsort(values, count, sizeof *values, ascending);
    double gap = typical_gap(values, count), pitches = 0, steps = 0;
    int clusters = 0;
    for (int first = 0, i = 1; i <= count; i++) {
        if (i < count && values[i] - values[i - 1] <= gap / 2)
            continue;
        values[clusters++] = values[(first + i) / 2];
        first = i;
    }
    for (int i = 1; i < clusters; i++) {
        bool is_one_step = values[i] - values[i - 1] < 1.6 * gap;
        pitches += is_one_step ? values[i] - values[i - 1] : 0;
        steps += is_one_step;
    }
    line_sums sums = {0};
    double index = 0;
    for (int i = 0; i < clusters; i++) {
        index += i > 0 ? round((values[i] - values[i - 1]) * steps / pitches) : 0;
        line_add(&sums, values[i], index);
    }
    line_solve(&sums, focal, centre);
}

/* The spacing of the rays where they are sparser than most, from counts in squares that hold a few dozen samples. */
static double ray_spacing(const cloud_survey *survey)
{
    enum { PER_SQUARE = 48, ROUNDS = 3 };
    double *squares = survey->scratch, area = 0;
    int count = survey->sample_count;
    double side = sqrt((survey->high[0] - survey->low[0]) * (survey->high[1] - survey->low[1]) * PER_SQUARE / count);
    for (int round = 0; round < ROUNDS; round++) {
        side = MAX(side, 1e-5);
        for (int i = 0; i < count; i++)
            squares[i] = floor(survey->samples[i].ray[0] / side) * 1e6 + floor(survey->samples[i].ray[1] / side);
        qsort(squares, count, sizeof *squares, ascending);
        for (int first = 0, i = 1; i <= count; i++) {
            for (int held = i - first; (i == count || squares[i] != squares[i - 1]) && first < i; first++)
                squares[first] = held;
        }
        area = side * side / quantile(squares, count, 0.25);
        side = sqrt(area * PER_SQUARE);
    }
    return sqrt(area * count / (double)survey->in_view);
}

/* Puts the picture's edges around the points, and moves the principal point by whole pixels to suit. Where it costs
 * little, the axis goes in the middle, as it was in the camera. False if the picture would be too large. */
static bool frame_points(const cloud_survey *survey, double max_pixels, depth_view *view)
{
    enum { SIDE_MULTIPLE = 40 }; /* of most cameras' sizes */
    percept_camera *camera = &view->camera;
    double focal[] = {camera->fx, camera->fy}, *centre[] = {&camera->cx, &camera->cy}, tight[2], whole[2];
    for (int k = 0; k < 2; k++) {
        tight[k] = ceil((survey->high[k] - survey->low[k]) * focal[k]) + 3;
        whole[k] = SIDE_MULTIPLE * ceil((2 * MAX(survey->high[k], -survey->low[k]) * focal[k] + 0.9) / SIDE_MULTIPLE);
    }
    bool is_centred = whole[0] * whole[1] <= MIN(MAX(2 * tight[0] * tight[1], 1e6), max_pixels);
    const double *size = is_centred ? whole : tight;
    if (!(size[0] * size[1] <= max_pixels && MAX(size[0], size[1]) <= MIN(UINT16_MAX, 20 * MIN(focal[0], focal[1]))))
        return false;
    for (int k = 0; k < 2; k++)
        *centre[k] += round((is_centred ? (size[k] - 1) / 2 : 1 - survey->low[k] * focal[k]) - *centre[k]);
    view->width = (int)size[0];
    view->height = (int)size[1];
    return true;
}

bool cloud_choose_view(const cloud_survey *survey, size_t max_pixels, depth_view *view)
{
    percept_camera *camera = &view->camera;
    *view = (depth_view){.camera.cropped = true};
    fit_lattice(survey, 0, &camera->fx, &camera->cx);
    fit_lattice(survey, 1, &camera->fy, &camera->cy);
    double limit = MIN((double)max_pixels, 2e6 + 8.0 * (double)survey->in_view);
    if (camera->fx < 2 * camera->fy && camera->fy < 2 * camera->fx && cloud_is_from_camera(survey, camera) &&
        frame_points(survey, limit, view))
        return true;
    double focal = CLAMP(1 / (ray_spacing(survey) * sqrt(POINTS_PER_PIXEL)), 8, 1e5);
    do {
        *camera = (percept_camera){focal, focal, 0.5, 0.5, .cropped = true};
        focal /= 1.2;
    } while (!frame_points(survey, limit, view) && focal > 1);
    return false;
}
