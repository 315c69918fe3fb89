/* From a mesh of any quality to what a depth camera can see of it. */
#include "tasks/pose/object.h"

#include "core/job.h"

#include <stdlib.h>
#include <string.h>

enum { VIEWS = 32, VIEW_RADII = 6 };
static const double MIN_INCIDENCE = 0.4; /* some other view sees a surface more squarely */

/* Views spiral evenly over a sphere, and each looks at the origin. */
static rigid view_of(int index, double distance)
{
    double z = 1 - (2 * index + 1.0) / VIEWS, angle = index * M_PI * (3 - sqrt(5));
    rigid axes = rigid_along((vec3){sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z}, (vec3){0});
    return (rigid){axes.y, axes.z, axes.x, vec3_scale(axes.x, -distance)};
}

static void add_seen(const percept_mesh *mesh, const rigid *camera, const depth_buffer *buffer, point_cloud *seen)
{
    for (int v = 0, at = 0; v < buffer->height; v++) {
        for (int u = 0; u < buffer->width; u++, at++) {
            if (buffer->inverse_depth[at] == 0)
                continue;
            vec3 ray = rigid_rotate(camera, pinhole_ray(&buffer->camera, u, v));
            vec3 normal = vec3_unit(mesh_normal(mesh, buffer->triangle[at]));
            double incidence = vec3_dot(normal, ray);
            if (fabs(incidence) > MIN_INCIDENCE)
                seen->surfels[seen->count++] = (surfel){vec3_step(camera->origin, 1 / buffer->inverse_depth[at], ray),
                                                        vec3_scale(normal, incidence > 0 ? -1 : 1)};
        }
    }
}

percept_status surface_sample(percept_job *job, const percept_mesh *mesh, double radius, double spacing,
                              point_cloud *cloud)
{
    int side = (int)(2.1 * radius / spacing) + 2;
    double distance = VIEW_RADII * radius;
    size_t pixels = (size_t)side * side;
    depth_buffer buffer = {{distance / spacing, distance / spacing, side / 2.0, .cy = side / 2.0},
                           side,
                           side,
                           job_alloc(job, pixels, sizeof(float)),
                           job_zeroed(job, pixels, sizeof(uint32_t)),
                           job_alloc(job, mesh->vertex_count, sizeof(quad))};
    point_cloud seen = {job_alloc(job, VIEWS * pixels, sizeof(surfel)), 0};
    if (!buffer.inverse_depth || !buffer.triangle || !buffer.projected || !seen.surfels)
        return job_failure(job);
    for (int index = 0; index < VIEWS; index++) {
        rigid camera = view_of(index, distance), pose = rigid_inverse(&camera);
        render_depth(mesh, &pose, &buffer);
        add_seen(mesh, &camera, &buffer, &seen);
        TRY(job_check(job));
    }
    TRY(cloud_downsample(job, &seen, spacing, cloud));
    job_release(job, seen.surfels);
    job_release(job, buffer.projected);
    return PERCEPT_OK;
}

static percept_status merge_vertices(percept_job *job, const percept_mesh *mesh, double side, memory_arena *arena,
                                     uint32_t *merged_into, percept_mesh *simple)
{
    key_table voxels = {&job->arena, .error = &job->error};
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        TRY(key_table_reserve(&voxels, 1));
        merged_into[i] = key_table_number(&voxels, voxel_key(mesh_vertex(mesh, i), 1 / side)) - 1;
    }
    float(*vertices)[3] = arena_zeroed(arena, voxels.count, sizeof *vertices, &job->error);
    uint32_t *members = job_zeroed(job, voxels.count, sizeof *members);
    if (!vertices || !members)
        return job_failure(job);
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        float *mean = vertices[merged_into[i]], share = 1.0F / (float)++members[merged_into[i]];
        for (int axis = 0; axis < 3; axis++)
            mean[axis] += share * (mesh->vertices[i][axis] - mean[axis]);
    }
    *simple = (percept_mesh){vertices, .vertex_count = voxels.count};
    key_table_release(&voxels);
    return PERCEPT_OK;
}

percept_status surface_simplify(percept_job *job, const percept_mesh *mesh, double side, memory_arena *arena,
                                percept_mesh *simple)
{
    uint32_t *merged_into = job_alloc(job, mesh->vertex_count, sizeof *merged_into);
    uint32_t(*kept)[3] = job_alloc(job, mesh->triangle_count, sizeof *kept);
    TRY(merged_into && kept ? merge_vertices(job, mesh, side, arena, merged_into, simple) : job_failure(job));
    key_table distinct = {&job->arena, .error = &job->error};
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        uint64_t a = merged_into[mesh->triangles[i][0]], b = merged_into[mesh->triangles[i][1]],
                 c = merged_into[mesh->triangles[i][2]];
        if (a == b || b == c || a == c)
            continue;
        TRY(key_table_reserve(&distinct, 1));
        uint64_t low = MIN(a, MIN(b, c)), high = MAX(a, MAX(b, c));
        memcpy(kept[key_table_number(&distinct, low << 42 | high << 21 | (a + b + c - low - high)) - 1],
               (uint32_t[]){(uint32_t)a, (uint32_t)b, (uint32_t)c}, sizeof *kept);
    }
    simple->triangle_count = distinct.count;
    simple->triangles = arena_copy(arena, kept, distinct.count * sizeof *kept, &job->error);
    key_table_release(&distinct);
    job_release(job, kept);
    job_release(job, merged_into);
    return simple->triangles ? PERCEPT_OK : job_failure(job);
}
