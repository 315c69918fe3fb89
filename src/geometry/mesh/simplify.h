/* Fewer triangles for the same surface. The results have no colours. */
#ifndef GEOMETRY_MESH_SIMPLIFY_H
#define GEOMETRY_MESH_SIMPLIFY_H

#include "core/arena.h"

#include <percept/object.h>

/* Joins vertices that are about `gap` apart or less, and drops repeated triangles. The result belongs to the job. */
percept_status mesh_weld(percept_job *job, const percept_mesh *mesh, double gap, percept_mesh *welded);

/* Collapses a welded mesh's edges by their quadric error (Garland and Heckbert), which never joins the two sides of a
 * thin wall. It stops at `triangles`, or before the surface moves by `max_error`, a length. The result is in the
 * arena. */
percept_status mesh_simplify(percept_job *job, const percept_mesh *welded, uint32_t triangles, double max_error,
                             memory_arena *arena, percept_mesh *simple);

/* Frees a mesh that one of these has left in the job. */
void mesh_release(percept_job *job, const percept_mesh *mesh);

#endif
