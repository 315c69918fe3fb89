#include "model/segments.h"

#include "core/job.h"
#include "image/regions.h"
#include "model/instances.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

percept_status segment_label(percept_job *job, const percept_segment_model *model, const percept_frame *frame,
                             const percept_segment_options *options, score_grid *grid, uint8_t **labels)
{
    const percept_image *image = &frame->image;
    if (model->network.manifest.finds_instances)
        return JOB_FAIL(job, PERCEPT_BAD_MODEL, "this needs a segmenter of classes, and that one finds instances");
    if (!image->rgb)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "image: a segmenter of classes needs one");
    percept_box whole = {0, 0, image->width, image->height};
    TRY(scores_compute(job, model, frame, whole, grid));
    score_grid deciding = *grid;
    if (options->refine)
        TRY(scores_refine(job, model->network.kernels, &options->crf, image, grid, &deciding));
    if (!(*labels = job_alloc(job, whole.width, whole.height)))
        return job_failure(job);
    memset(*labels, model->has_background ? 0 : LABEL_VOID, (size_t)whole.width * whole.height);
    return scores_to_labels(job, &deciding, frame->roi.width > 0 ? frame->roi : whole, whole.width, *labels);
}

/* Sums, for each region, the probability of its class at the cell nearest each pixel. */
static void sum_probabilities(const score_grid *grid, const label_runs *runs, const label_regions *regions,
                              double *sums)
{
    int channel_of[LABEL_VOID + 1] = {0}, step = (int)MAX(1 / grid->scale_u, 1);
    for (int k = 0; k < grid->count; k++)
        channel_of[grid->labels[k]] = k;
    for (int i = 0; i < runs->count; i++) {
        const label_run *run = &runs->runs[i];
        int row = MIN((int)((run->v - grid->input.source.v + 0.5) * grid->scale_v), grid->rows - 1);
        const float *values = grid->values + (size_t)row * grid->columns * grid->stride + channel_of[run->label];
        for (int done = 0; done < run->length; done += step) {
            int pixels = MIN(step, run->length - done);
            double middle = run->u - grid->input.source.u + done + pixels / 2.0;
            size_t column = MIN((int)(middle * grid->scale_u), grid->columns - 1);
            sums[regions->region_of_run[i]] += pixels * (double)expf(values[column * grid->stride]);
        }
    }
}

static int by_area(const void *a, const void *b, void *regions)
{
    int first = *(const int *)a, second = *(const int *)b;
    int larger = ((const label_region *)regions)[second].area - ((const label_region *)regions)[first].area;
    return larger ? larger : first - second;
}

percept_status segments_list(percept_job *job, const score_grid *grid, int background, int min_area,
                             percept_segments *found)
{
    label_picture mask = {found->width, found->height, found->labels};
    label_runs runs;
    label_regions regions;
    TRY(label_runs_find(job, &mask, background, &runs));
    TRY(label_regions_find(job, &runs, &regions));
    double *sums = job_zeroed(job, regions.count, sizeof *sums);
    int *order = job_alloc(job, regions.count, sizeof *order), large = 0;
    found->segments = job_alloc(job, MIN(regions.count, PERCEPT_MAX_SEGMENTS), sizeof *found->segments);
    if (!sums || !order || !found->segments)
        return job_failure(job);
    sum_probabilities(grid, &runs, &regions, sums);
    for (int i = 0; i < regions.count; i++) {
        if (regions.regions[i].area >= min_area)
            order[large++] = i;
    }
    qsort_r(order, large, sizeof *order, by_area, regions.regions);
    found->count = MIN(large, PERCEPT_MAX_SEGMENTS);
    found->omitted = large - found->count;
    /* The network knows nothing finer than its own pixels. */
    double tolerance = MAX(1 / grid->input.scale_u, 1);
    for (int i = 0; i < found->count; i++) {
        const label_region *region = &regions.regions[order[i]];
        percept_segment *segment = &found->segments[i];
        *segment = (percept_segment){region->label, sums[order[i]] / region->area, region->box, .area = region->area};
        TRY(label_outline(job, &mask, region->first, tolerance, &segment->outline, &segment->corner_count));
        TRY(job_check(job));
    }
    return job_end_stage(job, "segments");
}

static percept_status label_objects(percept_job *job, const percept_segment_model *model, const percept_frame *frame,
                                    percept_box area, uint8_t **labels)
{
    instance_map map;
    TRY(instances_find(job, &model->network, frame, &map));
    if (!(*labels = job_zeroed(job, map.width, map.height)))
        return job_failure(job);
    for (size_t v = area.v; v < (size_t)area.v + area.height; v++) {
        for (size_t at = v * map.width + area.u; at < v * map.width + area.u + area.width; at++)
            (*labels)[at] = map.numbers[at] ? OBJECT_LABEL : 0;
    }
    return PERCEPT_OK;
}

percept_status percept_segment_mask(percept_job *job, const percept_segment_model *model, const percept_frame *frame,
                                    int label, percept_mask *mask)
{
    percept_box whole;
    uint8_t *labels;
    TRY(percept_frame_check(job, frame, &whole));
    TRY(model->network.manifest.finds_instances
            ? label_objects(job, model, frame, frame->roi.width > 0 ? frame->roi : whole, &labels)
            : segment_label(job, model, frame, &model->defaults, &(score_grid){0}, &labels));
    for (size_t i = 0; i < (size_t)whole.width * whole.height; i++)
        labels[i] = labels[i] == label;
    *mask = (percept_mask){whole.width, whole.height, labels};
    return PERCEPT_OK;
}
