/* Makes a triangle mesh of the faces that a reader finds. Corners of one position and colour become one vertex. */
#ifndef GEOMETRY_MESH_BUILDER_H
#define GEOMETRY_MESH_BUILDER_H

#include "core/job.h"
#include "core/key_table.h"
#include "core/scanner.h"

#include <percept/object.h>

#define MESH_MAX_FACE_CORNERS 10000
enum { MESH_MAX_LIBRARIES = 16 };

typedef struct {
    float position[3];
    uint8_t colour[3];
    bool has_colour;
    float uv[2]; /* in the texture, from its bottom left */
    bool has_uv;
} mesh_corner;

typedef struct {
    float uv[3][2];
    bool has_uv;
    text_span material; /* empty for none */
} triangle_mapping;

/* How a mesh refers to the files beside it. The names are borrowed from the mesh's file. */
typedef struct {
    triangle_mapping *triangles;
    text_span libraries[MESH_MAX_LIBRARIES]; /* OBJ's mtllib lines */
    int library_count;
    bool materials_are_pictures; /* as in PLY, which names its textures directly */
} mesh_materials;

/* Starts zeroed but for its job and, if they are wanted, its materials. */
typedef struct {
    percept_job *job;
    mesh_materials *materials;
    text_span material; /* of the faces from here on */
    key_table vertex_numbers;
    float (*vertices)[3];
    uint8_t (*colours)[3];
    uint32_t (*triangles)[3];
    uint32_t triangle_count, vertex_room, triangle_room;
    bool has_colours;
    mesh_corner *corners; /* of the face in hand */
    struct polygon_corner *polygon;
    int corner_count;
    double area, doubtful_area; /* the second is of faces that cross themselves */
    int64_t steps;              /* spent on triangulation */
} mesh_builder;

percept_status mesh_builder_add_corner(mesh_builder *builder, const mesh_corner *corner);
/* Triangulates the corners added since the last face. Fewer than three make nothing. */
percept_status mesh_builder_end_face(mesh_builder *builder);
percept_status mesh_builder_add_triangle(mesh_builder *builder, const mesh_corner *a, const mesh_corner *b,
                                         const mesh_corner *c);
/* The mesh belongs to the job. */
percept_status mesh_builder_finish(mesh_builder *builder, percept_mesh *mesh);

#endif
