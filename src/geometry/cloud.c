#include "geometry/cloud.h"

#include "core/job.h"
#include "geometry/eigen.h"

static const double SAME_NORMAL_COSINE = 0.8; /* the cosine of 37 degrees */

percept_status cloud_downsample(percept_job *job, const point_cloud *cloud, double spacing, point_cloud *downsampled)
{
    /* The surfels kept in a voxel form a linked list, of indices into the result counted from 1. */
    int *newest = job_zeroed(job, cloud->count + 1, sizeof *newest),
        *older = job_alloc(job, cloud->count + 1, sizeof *older);
    surfel *kept = job_alloc(job, cloud->count, sizeof *kept);
    key_table voxels = {&job->arena, .error = &job->error};
    int count = 0;
    if (!newest || !older || !kept)
        return job_failure(job);
    for (const surfel *next = cloud->surfels; next < cloud->surfels + cloud->count; next++) {
        TRY(key_table_reserve(&voxels, 1));
        int *list = &newest[key_table_number(&voxels, voxel_key(next->point, 1 / spacing))], similar = *list;
        while (similar && vec3_dot(kept[similar - 1].normal, next->normal) < SAME_NORMAL_COSINE)
            similar = older[similar];
        if (similar)
            continue;
        kept[count++] = *next;
        older[count] = *list;
        *list = count;
    }
    *downsampled = (point_cloud){arena_copy(&job->arena, kept, count * sizeof *kept, &job->error), count};
    key_table_release(&voxels);
    job_release(job, kept);
    job_release(job, older);
    job_release(job, newest);
    return downsampled->surfels ? PERCEPT_OK : job_failure(job);
}

rigid cloud_principal_axes(const point_cloud *cloud, double variances[3])
{
    vec3 mean = {0};
    for (int i = 0; i < cloud->count; i++)
        mean = vec3_step(mean, 1.0 / cloud->count, cloud->surfels[i].point);
    double covariance[EIGEN_MAX][EIGEN_MAX] = {{0}};
    for (int i = 0; i < cloud->count; i++) {
        vec3 offset = vec3_subtract(cloud->surfels[i].point, mean);
        const double parts[] = {offset.x, offset.y, offset.z};
        for (int row = 0; row < 3; row++) {
            for (int column = row; column < 3; column++)
                covariance[row][column] += parts[row] * parts[column] / cloud->count;
        }
    }
    eigen_system system = eigen_solve(3, covariance);
    for (int axis = 0; axis < 3; axis++)
        variances[axis] = system.values[axis];
    vec3 x = vec3_from(system.vectors[0]), y = vec3_from(system.vectors[1]);
    return (rigid){x, y, vec3_cross(x, y), mean};
}
