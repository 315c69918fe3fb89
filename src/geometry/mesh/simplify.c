#include "geometry/mesh/simplify.h"

#include "core/job.h"
#include "geometry/cloud.h"
#include "geometry/mesh/mesh.h"

#include <meshoptimizer.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

static percept_status weld_vertices(percept_job *job, const percept_mesh *mesh, double gap, uint32_t *merged_into,
                                    percept_mesh *welded)
{
    key_table voxels = {&job->arena, .error = &job->error};
    float(*vertices)[3] = job_alloc(job, mesh->vertex_count, sizeof *vertices);
    if (!vertices)
        return job_failure(job);
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        TRY(key_table_reserve(&voxels, 1));
        merged_into[i] = key_table_number(&voxels, voxel_key(mesh_vertex(mesh, i), 1 / gap)) - 1;
        memcpy(vertices[merged_into[i]], mesh->vertices[i], sizeof *vertices);
    }
    *welded = (percept_mesh){vertices, .vertex_count = voxels.count};
    key_table_release(&voxels);
    return PERCEPT_OK;
}

percept_status mesh_weld(percept_job *job, const percept_mesh *mesh, double gap, percept_mesh *welded)
{
    uint32_t *merged_into = job_alloc(job, mesh->vertex_count, sizeof *merged_into);
    uint32_t(*kept)[3] = job_alloc(job, mesh->triangle_count, sizeof *kept);
    TRY(merged_into && kept ? weld_vertices(job, mesh, gap, merged_into, welded) : job_failure(job));
    key_table distinct = {&job->arena, .error = &job->error};
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        uint32_t corners[3];
        uint64_t key = 0; /* the same in any order of the corners */
        for (int k = 0; k < 3; k++) {
            corners[k] = merged_into[mesh->triangles[i][k]];
            key += random_next(&(uint64_t){corners[k]});
        }
        if (corners[0] == corners[1] || corners[1] == corners[2] || corners[0] == corners[2])
            continue;
        TRY(key_table_reserve(&distinct, 1));
        memcpy(kept[key_table_number(&distinct, key) - 1], corners, sizeof corners);
    }
    welded->triangles = kept;
    welded->triangle_count = distinct.count;
    key_table_release(&distinct);
    job_release(job, merged_into);
    return job_check(job);
}

/* meshoptimizer ends the process if it gets no memory. So ours comes from the job, within its budget, and a refusal
 * jumps out of the call, which holds nothing but that memory. Other callers in the process get malloc's. */
typedef struct {
    percept_job *job;
    jmp_buf refused;
} borrower;

static _Thread_local borrower *borrowing;

static void *allocate(size_t size)
{
    if (!borrowing)
        return malloc(size);
    void *memory = job_alloc(borrowing->job, size, 1);
    if (!memory)
        longjmp(borrowing->refused, 1);
    return memory;
}

static void deallocate(void *memory)
{
    if (borrowing)
        job_release(borrowing->job, memory);
    else
        free(memory);
}

static void set_allocator(void)
{
    meshopt_setAllocator(allocate, deallocate);
}

static void collapse_edges(const percept_mesh *mesh, uint32_t triangles, double max_error, uint32_t *indices,
                           float (*vertices)[3], percept_mesh *simple)
{
    const float *positions = mesh->vertices[0];
    double extent = meshopt_simplifyScale(positions, mesh->vertex_count, sizeof *vertices);
    size_t count = meshopt_simplify(
        indices, mesh->triangles[0], 3 * (size_t)mesh->triangle_count, positions, mesh->vertex_count, sizeof *vertices,
        3 * (size_t)MIN(triangles, mesh->triangle_count), (float)(max_error / extent), 0, NULL);
    size_t used =
        meshopt_optimizeVertexFetch(vertices, indices, count, positions, mesh->vertex_count, sizeof *vertices);
    *simple = (percept_mesh){.vertex_count = (uint32_t)used, .triangle_count = (uint32_t)(count / 3)};
}

static percept_status collapse_in_job(percept_job *job, const percept_mesh *mesh, uint32_t triangles, double max_error,
                                      uint32_t *indices, float (*vertices)[3], percept_mesh *simple)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_allocator);
    borrower self = {.job = job};
    if (setjmp(self.refused)) {
        borrowing = NULL;
        return job_failure(job);
    }
    borrowing = &self;
    collapse_edges(mesh, triangles, max_error, indices, vertices, simple);
    borrowing = NULL;
    return PERCEPT_OK;
}

percept_status mesh_simplify(percept_job *job, const percept_mesh *welded, uint32_t triangles, double max_error,
                             memory_arena *arena, percept_mesh *simple)
{
    uint32_t *indices = job_alloc(job, welded->triangle_count, sizeof *welded->triangles);
    float(*vertices)[3] = job_alloc(job, welded->vertex_count, sizeof *vertices);
    TRY(indices && vertices ? collapse_in_job(job, welded, triangles, max_error, indices, vertices, simple)
                            : job_failure(job));
    simple->vertices = arena_copy(arena, vertices, simple->vertex_count * sizeof *vertices, &job->error);
    simple->triangles = arena_copy(arena, indices, simple->triangle_count * sizeof *simple->triangles, &job->error);
    job_release(job, indices);
    job_release(job, vertices);
    return simple->vertices && simple->triangles ? job_check(job) : job_failure(job);
}

void mesh_release(percept_job *job, const percept_mesh *mesh)
{
    job_release(job, mesh->vertices);
    job_release(job, mesh->triangles);
}
