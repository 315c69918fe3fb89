/* A point cloud as its file has it: in any unit, with its holes marked in any way. */
#ifndef IMAGE_STORED_CLOUD_H
#define IMAGE_STORED_CLOUD_H

#include "image/raster.h"

/* The arrays belong to the job. */
typedef struct {
    int width, height;
    float *xyz;
    uint8_t *rgb; /* or NULL */
    bool is_integer;
} stored_cloud;

/* Checks the number of points against the job's limit, and only then takes memory. */
static inline percept_status cloud_allocate(percept_job *job, uint64_t width, uint64_t height, bool has_colour,
                                            stored_cloud *cloud)
{
    TRY(points_check_count(job, (double)width * (double)height));
    *cloud = (stored_cloud){(int)width, (int)height, job_alloc(job, width * height, 3 * sizeof(float)),
                            .rgb = has_colour ? job_alloc(job, width * height, 3) : NULL};
    return cloud->xyz && (cloud->rgb || !has_colour) ? PERCEPT_OK : job_failure(job);
}

/* pcd.c */
bool pcd_has_magic(const percept_file *file);
percept_status pcd_decode(percept_job *job, const percept_file *file, stored_cloud *cloud);

#endif
