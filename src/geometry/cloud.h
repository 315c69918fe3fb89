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

/* Names the cube of a grid that holds a point. Those more than 2^19 cubes apart may share a name. */
static inline uint64_t voxel_key(vec3 point, double per_metre)
{
    const double cells[] = {point.x * per_metre, point.y * per_metre, point.z * per_metre};
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++)
        key = key << 20 | ((uint64_t)(int64_t)(cells[axis] + 0x1p40 + 0x1p19) & 0xfffff);
    return key;
}

/* One of the 27 cubes of the block around a cube. */
static inline uint64_t voxel_beside(uint64_t key, int way)
{
    return key + ((uint64_t)(way % 3 - 1) << 40) + ((uint64_t)(way / 3 % 3 - 1) << 20) + (uint64_t)(way / 9 - 1);
}

/* Keeps about one surfel for each cube of this side, and another wherever the surface there faces another way. */
percept_status cloud_downsample(percept_job *job, const point_cloud *cloud, double spacing, point_cloud *thinned);

/* At the centroid, with x along the greatest spread and z along the least. `variances` are along those. */
rigid cloud_principal_axes(const point_cloud *cloud, double variances[3]);

#endif
