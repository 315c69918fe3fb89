/* Points on a surface, with their normals. */
#ifndef GEOMETRY_CLOUD_H
#define GEOMETRY_CLOUD_H

#include "core/key_table.h"
#include "geometry/rigid.h"

typedef struct {
    vec3 point, normal; /* the normal has unit length, and points out of the solid */
} surfel;

typedef struct {
    surfel *surfels;
    int count;
} point_cloud;

/* The key of the voxel that holds a point. Voxels more than 2^19 apart may share a key. */
static inline uint64_t voxel_key(vec3 point, double per_metre)
{
    const double cells[] = {point.x * per_metre, point.y * per_metre, point.z * per_metre};
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++)
        key = key << 20 | ((uint64_t)(int64_t)(cells[axis] + 0x1p40 + 0x1p19) & 0xfffff);
    return key;
}

/* One of the 27 voxels of the 3x3x3 block around a voxel. */
static inline uint64_t voxel_neighbour(uint64_t key, int index)
{
    return key + ((uint64_t)(index % 3 - 1) << 40) + ((uint64_t)(index / 3 % 3 - 1) << 20) + (uint64_t)(index / 9 - 1);
}

/* Voxel-grid downsampling: keeps one surfel in each voxel of this side, and another for each distinct normal there. */
percept_status cloud_downsample(percept_job *job, const point_cloud *cloud, double spacing, point_cloud *downsampled);

/* At the centroid, with x along the greatest spread and z along the least. `variances` are along those. */
rigid cloud_principal_axes(const point_cloud *cloud, double variances[3]);

#endif
