#ifndef CLI_OBJECTS_PAINT_H
#define CLI_OBJECTS_PAINT_H

#include <percept/object.h>

/* Decodes the mesh file that was read from `path`, and bakes the materials and textures beside it into the colours of
 * its vertices. A textured mesh is divided finely enough to show its print. A material or texture that cannot be read
 * is reported and left out, since the shape is still of use. */
percept_status mesh_decode_painted(percept_job *job, const char *path, const percept_file *file, percept_mesh *mesh);

#endif
