/* A mesh as state.db keeps it: the counts of vertices and triangles, then three float32 for each vertex and three
 * indices for each triangle. All are 32 bits, little-endian. */
#ifndef GEOMETRY_MESH_MESH_FILE_H
#define GEOMETRY_MESH_MESH_FILE_H

#include <percept/object.h>

/* Decodes a mesh file. The bytes belong to the job. */
percept_status mesh_pack(percept_job *job, const percept_file *file, percept_file *packed);

/* Checks the size. The mesh borrows the bytes, which are aligned for floats. */
percept_status mesh_unpack(percept_job *job, const percept_file *packed, percept_mesh *mesh);

#endif
