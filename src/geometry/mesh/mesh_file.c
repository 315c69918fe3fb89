#include "geometry/mesh/mesh_file.h"

#include "core/job.h"

#include <string.h>

percept_status mesh_pack(percept_job *job, const percept_file *file, percept_file *packed)
{
    percept_mesh mesh;
    TRY(percept_mesh_decode(job, file, &mesh));
    size_t count = 2 + 3 * ((size_t)mesh.vertex_count + mesh.triangle_count);
    uint32_t *words = job_alloc(job, count, sizeof *words);
    if (!words)
        return job_failure(job);
    words[0] = mesh.vertex_count;
    words[1] = mesh.triangle_count;
    memcpy(mempcpy(words + 2, mesh.vertices, mesh.vertex_count * sizeof *mesh.vertices), mesh.triangles,
           mesh.triangle_count * sizeof *mesh.triangles);
    *packed = (percept_file){words, .size = count * sizeof *words};
    return PERCEPT_OK;
}

percept_status mesh_unpack(percept_job *job, const percept_file *packed, percept_mesh *mesh)
{
    const uint32_t *words = packed->bytes;
    if (packed->size < 2 * sizeof *words || packed->size != (2 + 3 * ((uint64_t)words[0] + words[1])) * sizeof *words)
        return JOB_FAIL(job, PERCEPT_STORAGE, "the stored mesh is damaged; upload it again");
    *mesh = (percept_mesh){(const void *)(words + 2), (const void *)(words + 2 + (size_t)3 * words[0]), words[0],
                           words[1], NULL};
    return PERCEPT_OK;
}
