/* From the maps to rectangles: take the best cell, set aside the cells that its rectangle covers, repeat. */
#include "tasks/grasp/stages.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    float quality;
    int cell;
    bool in_mask;
} ranked_cell;

/* Cells in the mask come first, so that a better one just outside cannot hide them. */
static int better_first(const void *left, const void *right)
{
    const ranked_cell *a = left, *b = right;
    if (a->in_mask != b->in_mask)
        return b->in_mask - a->in_mask;
    return a->quality != b->quality ? (a->quality < b->quality ? 1 : -1) : a->cell - b->cell;
}

static void cell_centre(const grasp_maps *maps, int cell, double centre[2])
{
    div_t place = div(cell, maps->columns);
    centre[0] = maps->area.u + (place.rem + 0.5) * maps->cell - 0.5;
    centre[1] = maps->area.v + (place.quot + 0.5) * maps->cell - 0.5;
}

static bool is_allowed(const grasp_maps *maps, const percept_mask *mask, const double pixel[2])
{
    long u = lround(pixel[0]), v = lround(pixel[1]);
    const percept_box *area = &maps->region;
    return u >= area->u && u < area->u + area->width && v >= area->v && v < area->v + area->height &&
           (!mask || !mask->selected || mask->selected[v * mask->width + u]);
}

/* Where a parabola through three neighbours peaks, in cells from the middle one. */
static double peak_offset(const float *middle, ptrdiff_t step)
{
    double bend = 2.0 * *middle - middle[-step] - middle[step];
    return bend > 0 ? CLAMP((middle[step] - middle[-step]) / (2 * bend), -0.5, 0.5) : 0;
}

/* The strongest direction, refined by the bins beside it only: a cube's other pair of faces has no say. */
static void read_angle_and_width(const grasp_maps *maps, int cell, percept_grasp *grasp)
{
    const float *logits = maps->angle + (size_t)cell * maps->bins, *widths = maps->width + (size_t)cell * maps->bins;
    int best = 0, reach = MAX(maps->bins / 9, 1);
    for (int bin = 1; bin < maps->bins; bin++)
        best = logits[bin] > logits[best] ? bin : best;
    double total = 0, offset = 0, log_width = 0;
    for (int step = -reach; step <= reach; step++) {
        int bin = (best + step + maps->bins) % maps->bins;
        double weight = expf(logits[bin] - logits[best]);
        total += weight;
        offset += weight * step;
        log_width += weight * widths[bin];
    }
    grasp->angle = remainder((best + offset / total) * M_PI / maps->bins, M_PI);
    grasp->width = exp(log_width / total) * maps->input_pixel;
}

static percept_grasp read_rectangle(const grasp_maps *maps, const percept_mask *mask, int cell)
{
    percept_grasp grasp = {MIN(maps->quality[cell], 1), .jaw = expf(maps->jaw[cell]) * maps->input_pixel};
    read_angle_and_width(maps, cell, &grasp);
    cell_centre(maps, cell, grasp.center);
    div_t place = div(cell, maps->columns);
    double refined[] = {grasp.center[0], grasp.center[1]};
    if (place.rem > 0 && place.rem + 1 < maps->columns)
        refined[0] += peak_offset(&maps->quality[cell], 1) * maps->cell;
    if (place.quot > 0 && place.quot + 1 < maps->rows)
        refined[1] += peak_offset(&maps->quality[cell], maps->columns) * maps->cell;
    if (is_allowed(maps, mask, refined)) {
        grasp.center[0] = refined[0];
        grasp.center[1] = refined[1];
    }
    grasp_set_corners(&grasp);
    return grasp;
}

static bool is_covered(const grasp_maps *maps, int cell, const percept_grasp *grasps, int count)
{
    double centre[2];
    cell_centre(maps, cell, centre);
    for (const percept_grasp *grasp = grasps; grasp < grasps + count; grasp++) {
        double u = centre[0] - grasp->center[0], v = centre[1] - grasp->center[1], least = 1.1 * maps->cell;
        if (fabs(u) + fabs(v) < 2 * (grasp->width + grasp->jaw + least) &&
            fabs(u * cos(grasp->angle) + v * sin(grasp->angle)) < MAX(grasp->width / 2, least) &&
            fabs(v * cos(grasp->angle) - u * sin(grasp->angle)) < MAX(grasp->jaw * 0.6, least))
            return true;
    }
    return false;
}

/* Numbers the connected cells of some quality round `first`, unless they have a number. They stand for an object where
 * no segmenter has run. */
static void flood(const grasp_maps *maps, int first, int number, int *regions, int *stack)
{
    int count = regions[first] == 0;
    regions[stack[0] = first] += count * number;
    while (count > 0) {
        div_t place = div(stack[--count], maps->columns);
        for (int row = MAX(place.quot - 1, 0); row <= MIN(place.quot + 1, maps->rows - 1); row++) {
            for (int column = MAX(place.rem - 1, 0); column <= MIN(place.rem + 1, maps->columns - 1); column++) {
                int cell = row * maps->columns + column;
                if (!regions[cell] && maps->quality[cell] >= MIN_OBJECT_QUALITY)
                    regions[stack[count++] = cell] = number;
            }
        }
    }
}

percept_status grasp_rectangles(percept_job *job, const grasp_maps *maps, const percept_mask *mask, double min_quality,
                                int limit, percept_grasps *found)
{
    ranked_cell *ranked = job_alloc(job, (size_t)maps->columns * maps->rows, sizeof *ranked);
    *found = (percept_grasps){.grasps = job_alloc(job, limit, sizeof *found->grasps)};
    int *regions = job_zeroed(job, (size_t)maps->columns * maps->rows, 2 * sizeof *regions);
    if (!ranked || !regions || !found->grasps)
        return job_failure(job);
    int count = 0, taken = 0;
    for (int cell = 0; cell < maps->columns * maps->rows; cell++) {
        if (!(maps->quality[cell] >= min_quality))
            continue;
        double centre[2];
        cell_centre(maps, cell, centre);
        if (is_allowed(maps, NULL, centre))
            ranked[count++] = (ranked_cell){maps->quality[cell], cell, is_allowed(maps, mask, centre)};
    }
    qsort(ranked, count, sizeof *ranked, better_first);
    for (int i = 0; i < count && taken < limit; i++) {
        if (is_covered(maps, ranked[i].cell, found->grasps, taken))
            continue;
        percept_grasp grasp = read_rectangle(maps, mask, ranked[i].cell);
        if (!(grasp.width + grasp.jaw < 1e6 && isfinite(grasp.angle)))
            return JOB_FAIL(job, PERCEPT_BAD_MODEL, "the model gave a rectangle that is not finite");
        flood(maps, ranked[i].cell, taken + 1, regions, regions + (size_t)maps->columns * maps->rows);
        grasp.instance = regions[ranked[i].cell];
        found->grasps[taken++] = grasp;
        found->count += ranked[i].in_mask;
    }
    found->rejected[PERCEPT_GRASP_OUTSIDE_MASK] = taken - found->count;
    job_release(job, regions);
    job_release(job, ranked);
    return PERCEPT_OK;
}
