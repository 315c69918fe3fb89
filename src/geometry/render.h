/* A z-buffer rasteriser: a mesh's depth, as a camera with no distortion would measure it. */
#ifndef GEOMETRY_RENDER_H
#define GEOMETRY_RENDER_H

#include "core/quad.h"
#include "geometry/camera.h"
#include "geometry/rigid.h"

#include <percept/pose.h>

typedef struct {
    percept_camera camera;
    int width, height;
    float *inverse_depth; /* 1 / z, or 0 where the mesh is not */
    uint32_t *triangle;   /* the index of the visible triangle, where there is one */
    quad *projected;      /* working space, one for each vertex */
} depth_buffer;

/* Clears the buffer first. There is no back-face culling. A triangle that extends behind the camera is left out. */
void render_depth(const percept_mesh *mesh, const rigid *pose, const depth_buffer *buffer);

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
