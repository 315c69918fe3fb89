/* Reading and writing mesh files. */
#ifndef GEOMETRY_MESH_FORMATS_H
#define GEOMETRY_MESH_FORMATS_H

#include "geometry/mesh/builder.h"

/* percept_mesh_decode, which also gives the mesh's references to other files unless `materials` is NULL. */
percept_status mesh_decode(percept_job *job, const percept_file *file, mesh_materials *materials, percept_mesh *mesh);

#define PLY_MEDIA_TYPE "application/x-ply"
/* Binary PLY, with each coordinate multiplied by `scale`. The bytes belong to the job. */
percept_status mesh_write_ply(percept_job *job, const percept_mesh *mesh, double scale, percept_file *file);

bool mesh_is_step(const percept_file *file);

percept_status mesh_read_ply(const percept_file *file, mesh_builder *builder);
percept_status mesh_read_obj(const percept_file *file, mesh_builder *builder);
percept_status mesh_read_text_stl(const percept_file *file, mesh_builder *builder);
percept_status mesh_read_binary_stl(const percept_file *file, mesh_builder *builder);

/* The bytes after the triangles that a binary STL file counts, or -1 if it cannot be a whole one. */
int64_t stl_spare_bytes(const percept_file *file);

#endif
