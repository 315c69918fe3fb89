#include "tasks/segment/object_segments.h"

#include "core/job.h"
#include "image/regions.h"
#include "model/segmenter.h"

#include <stdlib.h>

static void keep_inside(instance_map *map, percept_box roi)
{
    uint16_t *number = map->numbers;
    for (int v = 0; v < map->height; v++) {
        for (int u = 0; u < map->width; u++, number++) {
            if (u < roi.u || v < roi.v || u >= roi.u + roi.width || v >= roi.v + roi.height)
                *number = 0;
        }
    }
    instances_measure(map);
}

static int by_area(const void *a, const void *b, void *instances)
{
    int first = *(const int *)a, second = *(const int *)b;
    int larger = ((const instance *)instances)[second].area - ((const instance *)instances)[first].area;
    return larger ? larger : first - second;
}

/* Of its largest piece. */
static percept_status trace_outline(percept_job *job, const instance_map *map, int number, percept_segment *segment)
{
    percept_box box = segment->box;
    uint8_t *inside = job_alloc(job, box.width, box.height);
    if (!inside)
        return job_failure(job);
    for (int v = 0; v < box.height; v++) {
        for (int u = 0; u < box.width; u++)
            inside[(size_t)v * box.width + u] = map->numbers[(size_t)(box.v + v) * map->width + box.u + u] == number;
    }
    label_picture mask = {box.width, box.height, inside};
    label_runs runs;
    label_regions pieces;
    TRY(label_runs_find(job, &mask, 0, &runs));
    TRY(label_regions_find(job, &runs, &pieces));
    const label_region *largest = pieces.regions;
    for (int i = 1; i < pieces.count; i++)
        largest = pieces.regions[i].area > largest->area ? &pieces.regions[i] : largest;
    const percept_pixel *corners;
    TRY(label_outline(job, &mask, largest->first, MAX(map->pixel_size, 1), &corners, &segment->corner_count));
    percept_pixel *outline = job_alloc(job, segment->corner_count, sizeof *outline);
    if (!(segment->outline = outline))
        return job_failure(job);
    for (int i = 0; i < segment->corner_count; i++)
        outline[i] = (percept_pixel){box.u + corners[i].u, box.v + corners[i].v};
    job_release(job, inside);
    return job_check(job);
}

percept_status object_segments_list(percept_job *job, instance_map *map, percept_box roi, int min_area,
                                    percept_segments *found)
{
    size_t pixels = (size_t)map->width * map->height;
    int *order = job_alloc(job, map->count + 1, sizeof *order), large = 0;
    uint16_t *place_of = job_zeroed(job, map->count + 1, sizeof *place_of);
    uint8_t *labels = job_alloc(job, pixels, 1);
    percept_segment *segments = job_alloc(job, MIN(map->count, PERCEPT_MAX_SEGMENTS), sizeof *segments);
    if (!order || !place_of || !labels || !segments)
        return job_failure(job);
    if (roi.width > 0)
        keep_inside(map, roi);
    for (int i = 0; i < map->count; i++) {
        if (map->instances[i].area >= MAX(min_area, 1))
            order[large++] = i;
    }
    qsort_r(order, large, sizeof *order, by_area, map->instances);
    int count = MIN(large, PERCEPT_MAX_SEGMENTS);
    for (int i = 0; i < count; i++) {
        const instance *one = &map->instances[order[i]];
        segments[i] = (percept_segment){OBJECT_LABEL, one->score, one->box, .area = one->area};
        TRY(trace_outline(job, map, order[i] + 1, &segments[i]));
        place_of[order[i] + 1] = (uint16_t)(i + 1);
    }
    for (size_t i = 0; i < pixels; i++) {
        labels[i] = map->numbers[i] ? OBJECT_LABEL : 0;
        map->numbers[i] = place_of[map->numbers[i]];
    }
    *found = (percept_segments){map->width, map->height, labels, segments, count, large - count, map->numbers};
    return job_end_stage(job, "segments");
}
