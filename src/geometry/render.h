/* A z-buffer rasteriser: a mesh's depth, as a camera with no distortion would measure it. */
#ifndef GEOMETRY_RENDER_H
#define GEOMETRY_RENDER_H

#include "core/quad.h"
#include "geometry/camera.h"
#include "geometry/mesh/mesh.h"
#include "geometry/rigid.h"

typedef struct {
    percept_camera camera;
    int width, height;
    float *inverse_depth; /* 1 / z, or 0 where the mesh is not */
    uint32_t *triangle;   /* the index of the visible triangle, where there is one */
    quad *projected;      /* working space, one for each vertex */
} depth_buffer;

/* Clears the buffer first. There is no back-face culling. A triangle that extends behind the camera is left out, and a
 * buffer under four pixels wide stays clear. */
void render_depth(const percept_mesh *mesh, const rigid *pose, const depth_buffer *buffer);

#endif
