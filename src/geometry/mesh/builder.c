#include "geometry/mesh/builder.h"

#include "geometry/mesh/mesh.h"
#include "geometry/mesh/polygon.h"

#include <string.h>

enum { FIRST_ROOM = 256, TRIANGLES_PER_CHECK = 1 << 16, UNCOLOURED = 128 };
static const int64_t MAX_STEPS = 1000000000; /* a few seconds */
static const double MAX_DOUBTFUL_SHARE = 0.01;

/* Moves the first `count` items of an array into a new one. */
static void *enlarged(percept_job *job, void *items, size_t count, size_t room, size_t size)
{
    void *larger = job_alloc(job, room, size);
    if (larger && count > 0)
        memcpy(larger, items, count * size);
    job_release(job, items);
    return larger;
}

static percept_status make_room(mesh_builder *builder)
{
    percept_job *job = builder->job;
    uint32_t vertices = builder->vertex_numbers.count, triangles = builder->triangle_count;
    if (triangles == PERCEPT_MAX_TRIANGLES)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "it has over %d triangles; simplify it", PERCEPT_MAX_TRIANGLES);
    if (vertices + 3 > builder->vertex_room) {
        uint32_t room = builder->vertex_room = MAX(2 * vertices, FIRST_ROOM);
        builder->vertices = enlarged(job, builder->vertices, vertices, room, sizeof *builder->vertices);
        builder->colours = enlarged(job, builder->colours, vertices, room, sizeof *builder->colours);
    }
    if (triangles == builder->triangle_room) {
        uint32_t room = builder->triangle_room = MAX(2 * triangles, FIRST_ROOM);
        mesh_materials *materials = builder->materials;
        builder->triangles = enlarged(job, builder->triangles, triangles, room, sizeof *builder->triangles);
        if (materials &&
            !(materials->triangles = enlarged(job, materials->triangles, triangles, room, sizeof(triangle_mapping))))
            return job_failure(job);
    }
    builder->vertex_numbers.arena = &job->arena;
    builder->vertex_numbers.error = &job->error;
    TRY(builder->vertices && builder->colours && builder->triangles ? key_table_reserve(&builder->vertex_numbers, 3)
                                                                    : job_failure(job));
    return triangles % TRIANGLES_PER_CHECK ? PERCEPT_OK : job_check(job);
}

static uint32_t vertex_of(mesh_builder *builder, const mesh_corner *corner)
{
    struct {
        float position[3];
        uint8_t colour[4];
    } vertex = {.colour = {0}};
    for (int i = 0; i < 3; i++) {
        vertex.position[i] = corner->position[i] + 0.0F; /* no negative zero */
        vertex.colour[i] = corner->has_colour ? corner->colour[i] : UNCOLOURED;
    }
    builder->has_colours |= corner->has_colour;
    uint64_t words[2];
    memcpy(words, &vertex, sizeof words);
    words[1] ^= random_next(&words[0]);
    for (;;) { /* a key that another vertex has taken leads to the next */
        uint32_t known = builder->vertex_numbers.count;
        uint32_t index = key_table_number(&builder->vertex_numbers, random_next(&words[1])) - 1;
        if (index == known) {
            memcpy(builder->vertices[index], vertex.position, sizeof vertex.position);
            memcpy(builder->colours[index], vertex.colour, sizeof *builder->colours);
        }
        const float *position = builder->vertices[index];
        if (position[0] == vertex.position[0] && position[1] == vertex.position[1] &&
            position[2] == vertex.position[2] && memcmp(builder->colours[index], vertex.colour, 3) == 0)
            return index;
    }
}

static percept_status check_finite(percept_job *job, const mesh_corner *corner)
{
    if (!isfinite(corner->position[0]) || !isfinite(corner->position[1]) || !isfinite(corner->position[2]))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "a vertex is not finite");
    return PERCEPT_OK;
}

percept_status mesh_builder_add_triangle(mesh_builder *builder, const mesh_corner *a, const mesh_corner *b,
                                         const mesh_corner *c)
{
    const mesh_corner *corners[] = {a, b, c};
    triangle_mapping mapping = {.has_uv = a->has_uv && b->has_uv && c->has_uv, .material = builder->material};
    TRY(make_room(builder));
    for (int i = 0; i < 3; i++) {
        TRY(check_finite(builder->job, corners[i]));
        builder->triangles[builder->triangle_count][i] = vertex_of(builder, corners[i]);
        memcpy(mapping.uv[i], corners[i]->uv, sizeof mapping.uv[i]);
    }
    if (builder->materials)
        builder->materials->triangles[builder->triangle_count] = mapping;
    percept_mesh so_far = {.vertices = builder->vertices, .triangles = builder->triangles};
    builder->area += vec3_length(mesh_normal(&so_far, builder->triangle_count++)) / 2;
    return PERCEPT_OK;
}

percept_status mesh_builder_add_corner(mesh_builder *builder, const mesh_corner *corner)
{
    percept_job *job = builder->job;
    if (!builder->corners) {
        builder->corners = job_alloc(job, MESH_MAX_FACE_CORNERS, sizeof *builder->corners);
        builder->polygon = job_alloc(job, MESH_MAX_FACE_CORNERS, sizeof *builder->polygon);
        if (!builder->corners || !builder->polygon)
            return job_failure(job);
    }
    if (builder->corner_count == MESH_MAX_FACE_CORNERS)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "a face has over %d corners; export triangles", MESH_MAX_FACE_CORNERS);
    builder->corners[builder->corner_count++] = *corner;
    return check_finite(job, corner);
}

percept_status mesh_builder_end_face(mesh_builder *builder)
{
    const mesh_corner *corners = builder->corners;
    int count = builder->corner_count, ear[3];
    builder->corner_count = 0;
    if (count <= 3)
        return count < 3 ? PERCEPT_OK : mesh_builder_add_triangle(builder, corners, corners + 1, corners + 2);
    for (int i = 0; i < count; i++)
        builder->polygon[i].point = (vec3){corners[i].position[0], corners[i].position[1], corners[i].position[2]};
    polygon face = polygon_begin(builder->polygon, count);
    while (polygon_clip_ear(&face, MAX_STEPS - builder->steps, ear))
        TRY(mesh_builder_add_triangle(builder, corners + ear[0], corners + ear[1], corners + ear[2]));
    builder->doubtful_area += face.doubtful_area;
    if ((builder->steps += face.steps) >= MAX_STEPS)
        return JOB_FAIL(builder->job, PERCEPT_BAD_FILE, "its faces have too many corners in all; export triangles");
    return PERCEPT_OK;
}

percept_status mesh_builder_finish(mesh_builder *builder, percept_mesh *mesh)
{
    percept_job *job = builder->job;
    if (builder->triangle_count == 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "it has no faces; a cloud of points must be meshed first");
    if (builder->doubtful_area > MAX_DOUBTFUL_SHARE * builder->area)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the outlines of its faces cross themselves; export triangles");
    *mesh = (percept_mesh){builder->vertices, builder->triangles, builder->vertex_numbers.count,
                           builder->triangle_count, builder->has_colours ? builder->colours : NULL};
    key_table_release(&builder->vertex_numbers);
    job_release(job, builder->corners);
    job_release(job, builder->polygon);
    return PERCEPT_OK;
}
