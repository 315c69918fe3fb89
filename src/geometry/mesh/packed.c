#include "geometry/mesh/packed.h"

#include "core/job.h"

#include <string.h>

enum { LAYOUT_VERSION = 1 };

typedef struct {
    uint32_t version, has_colours, vertex_count, triangle_count;
} packed_header;

static uint64_t size_of(const packed_header *header)
{
    return sizeof *header + 3 * sizeof(float) * ((uint64_t)header->vertex_count + header->triangle_count) +
           (header->has_colours ? 3 * (uint64_t)header->vertex_count : 0);
}

percept_status mesh_pack(percept_job *job, const percept_mesh *mesh, percept_file *packed)
{
    packed_header header = {LAYOUT_VERSION, mesh->colours != NULL, mesh->vertex_count, mesh->triangle_count};
    char *bytes = job_alloc(job, size_of(&header), 1);
    if (!bytes)
        return job_failure(job);
    *packed = (percept_file){bytes, .size = size_of(&header)};
    bytes = mempcpy(bytes, &header, sizeof header);
    bytes = mempcpy(bytes, mesh->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    bytes = mempcpy(bytes, mesh->triangles, mesh->triangle_count * sizeof *mesh->triangles);
    if (mesh->colours)
        memcpy(bytes, mesh->colours, mesh->vertex_count * sizeof *mesh->colours);
    return PERCEPT_OK;
}

percept_status mesh_unpack(percept_job *job, const percept_file *packed, percept_mesh *mesh)
{
    const packed_header *header = packed->bytes;
    if (packed->size < sizeof *header || header->version != LAYOUT_VERSION || packed->size != size_of(header))
        return JOB_FAIL(job, PERCEPT_STORAGE, "the stored mesh is damaged; upload it again");
    *mesh = (percept_mesh){(const void *)(header + 1), NULL, header->vertex_count, header->triangle_count, NULL};
    mesh->triangles = (const void *)(mesh->vertices + mesh->vertex_count);
    mesh->colours = header->has_colours ? (const void *)(mesh->triangles + mesh->triangle_count) : NULL;
    return PERCEPT_OK;
}
