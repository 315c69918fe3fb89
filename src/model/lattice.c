/* The lattice tiles d-dimensional space with simplices. Each point splats its value onto the d + 1 vertices of its
 * simplex, the vertices are blurred with their neighbours along the d + 1 axes, and the point slices its value back.
 * Only vertices that some point touches exist, so the cost is linear in the points and in d. */
#include "model/lattice.h"

#include "core/job.h"
#include "core/pool.h"
#include "nn/kernels/lattice.h"

#include <string.h>

enum { VERTICES_PER_PART = 8192 };

typedef struct {
    const key_table *vertices;
    lattice *grid;
    int axis;
} lattice_work;

static uint64_t stepped(uint64_t key, uint32_t low, uint32_t high)
{
    return (uint64_t)((uint32_t)(key >> 32) + high) << 32 | ((uint32_t)key + low);
}

static void link_axes(void *context, pool_part part)
{
    const lattice_work *work = context;
    int dimensions = work->grid->dimensions;
    for (int axis = (int)part_begin(part, dimensions + 1); axis < part_end(part, dimensions + 1); axis++) {
        vertex_neighbours *links = work->grid->neighbours + (size_t)axis * (work->grid->count + 1);
        uint32_t low = lattice_key_step(0, axis, dimensions), high = lattice_key_step(1, axis, dimensions);
        for (uint32_t vertex = 1; vertex <= work->grid->count; vertex++) {
            const uint64_t *key = &work->vertices->keys[vertex - 1];
            if (vertex + LOOK_AHEAD <= work->grid->count)
                key_table_prefetch(work->vertices, stepped(key[LOOK_AHEAD], low, high));
            links[vertex].after = key_table_entry(work->vertices, stepped(*key, low, high))->number;
            links[links[vertex].after].before = vertex;
        }
    }
}

percept_status lattice_create(percept_job *job, const key_table *vertices, int dimensions, int stride, lattice *grid)
{
    size_t numbers = (size_t)vertices->count + 1;
    *grid = (lattice){dimensions,
                      stride,
                      vertices->count,
                      job_zeroed(job, numbers * (dimensions + 1), sizeof *grid->neighbours),
                      job_alloc(job, numbers * stride, sizeof(float)),
                      job_alloc(job, numbers * stride, sizeof(float))};
    if (!grid->neighbours || !grid->values || !grid->spare)
        return job_failure(job);
    pool_run(job->resources.pool, MIN(dimensions + 1, divide_up(grid->count, VERTICES_PER_PART)), link_axes,
             &(lattice_work){vertices, .grid = grid});
    return PERCEPT_OK;
}

void lattice_release(percept_job *job, const lattice *grid)
{
    job_release(job, grid->neighbours);
    job_release(job, grid->values);
    job_release(job, grid->spare);
}

void lattice_clear(lattice *grid, int stride)
{
    grid->stride = stride;
    memset(grid->values, 0, ((size_t)grid->count + 1) * stride * sizeof(float));
    memset(grid->spare, 0, stride * sizeof(float));
}

static inline __attribute__((always_inline)) void blur_quads(const lattice_work *work, pool_part part,
                                                             const size_t quads)
{
    const lattice *grid = work->grid;
    const vertex_neighbours *links = grid->neighbours + (size_t)work->axis * (grid->count + 1);
    const quad *in = (const quad *)grid->values;
    quad *out = (quad *)grid->spare;
    size_t end = part_end(part, grid->count);
    for (size_t vertex = part_begin(part, grid->count) + 1; vertex <= end; vertex++) {
        const quad *before = in + links[vertex].before * quads, *after = in + links[vertex].after * quads;
        for (size_t c = 0; c < quads; c++)
            out[vertex * quads + c] = in[vertex * quads + c] + 0.5F * (before[c] + after[c]);
    }
}

static void blur_axis(void *context, pool_part part)
{
    const lattice_work *work = context;
    if (work->grid->stride == 4)
        blur_quads(work, part, 1);
    else if (work->grid->stride == 8)
        blur_quads(work, part, 2);
    else
        blur_quads(work, part, work->grid->stride / 4);
}

void lattice_blur(percept_pool *pool, lattice *grid)
{
    for (int axis = 0; axis <= grid->dimensions; axis++) {
        pool_run(pool, divide_up(grid->count, VERTICES_PER_PART), blur_axis, &(lattice_work){NULL, grid, axis});
        float *blurred = grid->spare;
        grid->spare = grid->values;
        grid->values = blurred;
    }
}
