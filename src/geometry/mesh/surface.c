#include "geometry/mesh/surface.h"

#include "core/job.h"
#include "geometry/render.h"

enum { VIEWS = 32, VIEW_RADII = 6 };
static const double MIN_INCIDENCE = 0.4; /* some other view sees a surface more squarely */

vec3 sphere_direction(int index, int count)
{
    double z = 1 - (2 * index + 1.0) / count, angle = index * GOLDEN_ANGLE;
    return (vec3){sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
}

rigid camera_looking_along(vec3 direction, double distance)
{
    rigid axes = rigid_along(direction, (vec3){0});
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
        rigid camera = camera_looking_along(sphere_direction(index, VIEWS), distance), pose = rigid_inverse(&camera);
        render_depth(mesh, &pose, &buffer);
        add_seen(mesh, &camera, &buffer, &seen);
        TRY(job_check(job));
    }
    TRY(cloud_downsample(job, &seen, spacing, cloud));
    job_release(job, seen.surfels);
    job_release(job, buffer.projected);
    return PERCEPT_OK;
}
