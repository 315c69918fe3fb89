#ifndef GEOMETRY_MESH_MESH_H
#define GEOMETRY_MESH_MESH_H

#include "geometry/vector.h"

#include <percept/object.h>

static inline vec3 mesh_vertex(const percept_mesh *mesh, uint32_t index)
{
    return (vec3){mesh->vertices[index][0], mesh->vertices[index][1], mesh->vertices[index][2]};
}

/* Its sign follows the winding, and its length is twice the triangle's area. */
static inline vec3 mesh_normal(const percept_mesh *mesh, uint32_t triangle)
{
    const uint32_t *corners = mesh->triangles[triangle];
    vec3 first = mesh_vertex(mesh, corners[0]);
    return vec3_cross(vec3_subtract(mesh_vertex(mesh, corners[1]), first),
                      vec3_subtract(mesh_vertex(mesh, corners[2]), first));
}

#endif
