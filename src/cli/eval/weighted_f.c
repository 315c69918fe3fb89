/* An error inside the class is forgiven as far as its neighbours are right. One outside counts once beside the class,
 * and up to twice far from it. */
#include "cli/eval/weighted_f.h"

#include "core/job.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { REACH = 3 };
static const double SIGMA = 5, HALVING_PIXELS = 5;

/* For each pixel, the row of the nearest of the class in its own column, or -1. */
static void nearest_in_columns(const label_picture *truth, int label, int *rows)
{
    for (int u = 0; u < truth->width; u++) {
        for (int v = 0, last = -1; v < truth->height; v++)
            rows[v * truth->width + u] = last = truth->labels[v * truth->width + u] == label ? v : last;
        for (int v = truth->height - 1, last = -1; v >= 0; v--) {
            int *row = &rows[v * truth->width + u];
            last = *row == v ? v : last;
            *row = last >= 0 && (*row < 0 || last - v < v - *row) ? last : *row;
        }
    }
}

percept_status f_reference_create(percept_job *job, const label_picture *truth, int label, f_reference *reference)
{
    size_t pixels = (size_t)truth->width * truth->height;
    int *rows = job_alloc(job, pixels, sizeof *rows), width = truth->width;
    *reference =
        (f_reference){*truth, label, job_zeroed(job, pixels, sizeof(int)), job_alloc(job, pixels, sizeof(float))};
    if (!rows || !reference->nearest || !reference->errors)
        return job_failure(job);
    nearest_in_columns(truth, label, rows);
    for (int v = 0; v < truth->height; v++) {
        for (int u = 0; u < width; u++) {
            int64_t least = INT64_MAX;
            for (int step = 0; step < 2 * width && (int64_t)(step / 2) * (step / 2) < least; step++) {
                int column = step % 2 ? u - step / 2 - 1 : u + step / 2;
                int row = column >= 0 && column < width ? rows[v * width + column] : -1;
                int64_t distance = (int64_t)(column - u) * (column - u) + (int64_t)(row - v) * (row - v);
                if (row >= 0 && distance < least) {
                    least = distance;
                    reference->nearest[v * width + u] = row * width + column;
                }
            }
        }
    }
    job_release(job, rows);
    return PERCEPT_OK;
}

static double blurred_error(const f_reference *reference, int u, int v)
{
    double sum = 0, total = 0;
    for (int j = -REACH; j <= REACH; j++) {
        for (int i = -REACH; i <= REACH; i++) {
            double weight = exp(-(i * i + j * j) / (2 * SIGMA * SIGMA));
            bool inside = u + i >= 0 && v + j >= 0 && u + i < reference->truth.width && v + j < reference->truth.height;
            sum +=
                inside ? weight * reference->errors[reference->nearest[(v + j) * reference->truth.width + u + i]] : 0;
            total += weight;
        }
    }
    return sum / total;
}

double weighted_f(const f_reference *reference, const uint8_t *levels)
{
    const label_picture *truth = &reference->truth;
    int width = truth->width, pixels = width * truth->height;
    double area = 0, missed = 0, extra = 0;
    for (int at = 0; at < pixels; at++)
        reference->errors[at] = (float)abs(255 * (truth->labels[at] == reference->label) - levels[at]) / 255;
    for (int at = 0; at < pixels; at++) {
        double error = reference->errors[at];
        int nearest = reference->nearest[at], u = at % width, v = at / width, nearest_v = nearest / width;
        area += nearest == at;
        if (error > 0 && nearest == at)
            missed += MIN(error, blurred_error(reference, u, v));
        else if (error > 0)
            extra += error * (2 - exp2(-hypot(nearest % width - u, nearest_v - v) / HALVING_PIXELS));
    }
    double found = area - missed;
    return found > 0 ? 2 * found / (found + extra + area) : 0;
}
