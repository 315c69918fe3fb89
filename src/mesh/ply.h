#ifndef MESH_PLY_H
#define MESH_PLY_H

#include <stdbool.h>
#include <stddef.h>

/* Whether the file holds less than its header promises. Assimp would make up the rest in silence. */
bool ply_is_cut_short(const char *bytes, size_t size);

#endif
