/* Draws a mesh's depth, as a camera with no distortion would measure it. */
#ifndef GEOMETRY_RENDER_H
#define GEOMETRY_RENDER_H

#include "core/quad.h"
#include "geometry/camera.h"
#include "geometry/rigid.h"

#include <percept/pose.h>

typedef struct {
    percept_camera camera;
    int width, height;
    float *nearness;    /* 1 / z, or 0 where the mesh is not */
    uint32_t *triangle; /* which one shows, where any does */
    quad *projected;    /* working space, one for each vertex */
} depth_canvas;

/* Clears the canvas first. Both sides of a triangle show. One that reaches behind the camera is left out. */
void render_depth(const percept_mesh *mesh, const rigid *pose, const depth_canvas *canvas);

static inline vec3 mesh_vertex(const percept_mesh *mesh, uint32_t index)
{
    return (vec3){mesh->vertices[index][0], mesh->vertices[index][1], mesh->vertices[index][2]};
}

/* On either side, and twice as long as the triangle's area. */
static inline vec3 mesh_normal(const percept_mesh *mesh, uint32_t triangle)
{
    const uint32_t *corners = mesh->triangles[triangle];
    vec3 first = mesh_vertex(mesh, corners[0]);
    return vec3_cross(vec3_subtract(mesh_vertex(mesh, corners[1]), first),
                      vec3_subtract(mesh_vertex(mesh, corners[2]), first));
}

#endif
