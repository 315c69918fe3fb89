/* A mesh as state.db keeps it. Four uint32 give the layout's version (1), whether there are colours, and the counts of
 * vertices and of triangles. Then come three float32 for each vertex, three uint32 for each triangle and, with colours,
 * three bytes for each vertex. All are little-endian. */
#ifndef GEOMETRY_MESH_PACKED_H
#define GEOMETRY_MESH_PACKED_H

#include <percept/object.h>

/* The bytes belong to the job. */
percept_status mesh_pack(percept_job *job, const percept_mesh *mesh, percept_file *packed);

/* Checks the version and the size. The mesh borrows the bytes, which are aligned for floats. */
percept_status mesh_unpack(percept_job *job, const percept_file *packed, percept_mesh *mesh);

#endif
