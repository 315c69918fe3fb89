#include "cli/objects/paint.h"

#include "cli/objects/material_files.h"
#include "geometry/mesh/formats.h"
#include "geometry/mesh/mesh.h"

#include <string.h>

enum { MAX_ADDED_TRIANGLES = 200000 };
static const double EDGE = 0.01, EDGE_GROWTH = 1.3; /* of the bounding box's diagonal, where the triangles allow it */
static const double INSET = 1e-4; /* of the way to a triangle's middle, which keeps a corner on its side of a seam */

typedef struct {
    mesh_builder *builder; /* or NULL, to count only */
    const material *surface;
    double max_edge;
    int64_t added;
} painter;

static int texel_at(double coordinate, int size, bool clamps)
{
    double share = clamps ? coordinate : coordinate - floor(coordinate);
    return (int)fmin(fmax(share * size, 0), size - 1);
}

/* A texture stands alone: exporters write any Kd beside it, black included. */
static void paint_corners(const material *surface, mesh_corner corners[3])
{
    const percept_image *texture = &surface->texture;
    for (mesh_corner *corner = corners; corner < corners + 3; corner++) {
        if (texture->rgb && corner->has_uv) {
            double uv[2];
            for (int i = 0; i < 2; i++) {
                double middle = ((double)corners[0].uv[i] + corners[1].uv[i] + corners[2].uv[i]) / 3;
                uv[i] = surface->offset[i] + surface->scale[i] * (corner->uv[i] + INSET * (middle - corner->uv[i]));
            }
            size_t row = texture->height - 1 - texel_at(uv[1], texture->height, surface->clamps);
            size_t at = row * texture->width + texel_at(uv[0], texture->width, surface->clamps);
            memcpy(corner->colour, texture->rgb + 3 * at, sizeof corner->colour);
            corner->has_colour = true;
        } else if (!corner->has_colour && surface->has_colour && surface->texture_name.length == 0) {
            for (int i = 0; i < 3; i++)
                corner->colour[i] = (uint8_t)fminf(fmaxf(UINT8_MAX * surface->colour[i] + 0.5F, 0), UINT8_MAX);
            corner->has_colour = true;
        }
    }
}

static double edge_length(const mesh_corner *a, const mesh_corner *b)
{
    return vec3_length((vec3){(double)a->position[0] - b->position[0], (double)a->position[1] - b->position[1],
                              (double)a->position[2] - b->position[2]});
}

static mesh_corner midpoint(const mesh_corner *a, const mesh_corner *b)
{
    mesh_corner middle = *a;
    for (int i = 0; i < 3; i++) {
        middle.position[i] = a->position[i] / 2 + b->position[i] / 2;
        middle.colour[i] = (a->colour[i] + b->colour[i]) / 2;
    }
    for (int i = 0; i < 2; i++)
        middle.uv[i] = a->uv[i] / 2 + b->uv[i] / 2;
    return middle;
}

/* Longest-edge bisection. An edge's own length decides where it is cut, so neighbours agree and no cracks open. */
static percept_status paint_triangle(painter *brush, const mesh_corner whole[3])
{
    enum { MAX_DEPTH = 40 };
    mesh_corner waiting[MAX_DEPTH][3];
    memcpy(waiting[0], whole, sizeof waiting[0]);
    for (int count = 1; count > 0 && brush->added <= MAX_ADDED_TRIANGLES;) {
        mesh_corner *corners = waiting[count - 1];
        int longest = 0;
        for (int k = 1; k < 3; k++) {
            if (edge_length(&corners[k], &corners[(k + 1) % 3]) >
                edge_length(&corners[longest], &corners[(longest + 1) % 3]))
                longest = k;
        }
        int next = (longest + 1) % 3;
        if (count < MAX_DEPTH && edge_length(&corners[longest], &corners[next]) > brush->max_edge) {
            memcpy(waiting[count], corners, sizeof waiting[0]);
            corners[next] = waiting[count++][longest] = midpoint(&corners[longest], &corners[next]);
            brush->added++;
            continue;
        }
        count--;
        if (brush->builder && brush->surface)
            paint_corners(brush->surface, corners);
        if (brush->builder)
            TRY(mesh_builder_add_triangle(brush->builder, &corners[0], &corners[1], &corners[2]));
    }
    return PERCEPT_OK;
}

static percept_status paint_all(painter *brush, const percept_mesh *mesh, const mesh_materials *references,
                                const material *const *surfaces)
{
    brush->added = 0;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        const triangle_mapping *mapping = &references->triangles[i];
        mesh_corner corners[3];
        for (int k = 0; k < 3; k++) {
            uint32_t vertex = mesh->triangles[i][k];
            corners[k] = (mesh_corner){.has_colour = mesh->colours, .has_uv = mapping->has_uv};
            memcpy(corners[k].position, mesh->vertices[vertex], sizeof corners[k].position);
            memcpy(corners[k].uv, mapping->uv[k], sizeof corners[k].uv);
            if (mesh->colours)
                memcpy(corners[k].colour, mesh->colours[vertex], sizeof corners[k].colour);
        }
        brush->surface = surfaces[i];
        TRY(paint_triangle(brush, corners));
    }
    return PERCEPT_OK;
}

static double diagonal_of(const percept_mesh *mesh)
{
    double squares = 0;
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (uint32_t i = 0; i < mesh->vertex_count; i++) {
            low = fmin(low, mesh->vertices[i][axis]);
            high = fmax(high, mesh->vertices[i][axis]);
        }
        squares += (high - low) * (high - low);
    }
    return sqrt(squares);
}

percept_status mesh_decode_painted(percept_job *job, const char *path, const percept_file *file, percept_mesh *mesh)
{
    mesh_materials references;
    percept_mesh bare;
    const material **surfaces;
    TRY(mesh_decode(job, file, &references, &bare));
    TRY(material_files_load(job, path, &references, bare.triangle_count, &surfaces));
    bool is_textured = false;
    for (uint32_t i = 0; i < bare.triangle_count; i++)
        is_textured |= surfaces[i] && surfaces[i]->texture.rgb && references.triangles[i].has_uv;
    painter brush = {.max_edge = is_textured ? EDGE * diagonal_of(&bare) : INFINITY};
    while (is_textured) {
        TRY(paint_all(&brush, &bare, &references, surfaces));
        if (brush.added <= MIN(MAX_ADDED_TRIANGLES, PERCEPT_MAX_TRIANGLES - (int64_t)bare.triangle_count))
            break;
        brush.max_edge *= EDGE_GROWTH;
    }
    brush.builder = &(mesh_builder){.job = job};
    TRY(paint_all(&brush, &bare, &references, surfaces));
    return mesh_builder_finish(brush.builder, mesh);
}
