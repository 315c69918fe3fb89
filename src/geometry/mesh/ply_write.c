#include "geometry/mesh/formats.h"

#include <string.h>

percept_status mesh_write_ply(percept_job *job, const percept_mesh *mesh, double scale, percept_file *file)
{
    const char *header = arena_printf(
        &job->arena, &job->error,
        "ply\nformat binary_little_endian 1.0\nelement vertex %u\nproperty float x\nproperty float y\n"
        "property float z\n%selement face %u\nproperty list uchar int vertex_indices\nend_header\n",
        mesh->vertex_count, mesh->colours ? "property uchar red\nproperty uchar green\nproperty uchar blue\n" : "",
        mesh->triangle_count);
    if (!header)
        return job_failure(job);
    size_t size = strlen(header) +
                  mesh->vertex_count * (sizeof *mesh->vertices + (mesh->colours ? sizeof *mesh->colours : 0)) +
                  mesh->triangle_count * (1 + sizeof *mesh->triangles);
    char *bytes = job_alloc(job, size, 1);
    if (!bytes)
        return job_failure(job);
    *file = (percept_file){bytes, .size = size};
    bytes = mempcpy(bytes, header, strlen(header));
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        for (int axis = 0; axis < 3; axis++)
            bytes = mempcpy(bytes, &(float){(float)(scale * mesh->vertices[i][axis])}, sizeof(float));
        if (mesh->colours)
            bytes = mempcpy(bytes, mesh->colours[i], sizeof *mesh->colours);
    }
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        *bytes++ = 3;
        bytes = mempcpy(bytes, mesh->triangles[i], sizeof *mesh->triangles);
    }
    return PERCEPT_OK;
}
