/* Gaussian filtering in many dimensions on the permutohedral lattice (Adams, Baek and Davis). */
#ifndef MODEL_LATTICE_H
#define MODEL_LATTICE_H

#include "core/key_table.h"

typedef struct {
    uint32_t before, after; /* 0 where no point touches the neighbour */
} vertex_neighbours;

typedef struct {
    int dimensions, stride;
    uint32_t count;
    vertex_neighbours *neighbours; /* for each axis, by vertex number */
    float *values, *spare;         /* `stride` floats for each vertex number; those of number 0 stay zero */
} lattice;

/* Links the table's vertices, and takes room for up to `stride` values at each from the job. */
percept_status lattice_create(percept_job *job, const key_table *vertices, int dimensions, int stride, lattice *grid);
void lattice_release(percept_job *job, const lattice *grid);

/* Sets `stride`, a multiple of 4, and zeroes the values. */
void lattice_clear(lattice *grid, int stride);

/* Blurs the values along each axis in turn. */
void lattice_blur(percept_pool *pool, lattice *grid);

#endif
