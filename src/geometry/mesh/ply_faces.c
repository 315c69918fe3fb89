/* A PLY file's faces, or its triangle strips. */
#include "geometry/mesh/formats.h"

#include "core/ply.h"

#include <math.h>
#include <string.h>

typedef struct {
    mesh_builder *builder;
    ply_file file;
    ply_vertices vertices;
    const ply_element *element;
    int indices, uv, texture, channels[3]; /* places among the element's properties, or -1 */
    bool has_colour;
    ply_row row;
} face_reader;

static int find_list(const ply_element *element, const char *name)
{
    int place = ply_find_property(element, name);
    return place >= 0 && element->properties[place].count_type.bytes > 0 ? place : -1;
}

static percept_status next_item(face_reader *reader, int list, double *value)
{
    return ply_next_number(&reader->file, reader->element->properties[list].type, &reader->row.items[list], value,
                           &reader->builder->job->error);
}

static percept_status corner_at(const face_reader *reader, double number, mesh_corner *corner)
{
    const ply_vertices *vertices = &reader->vertices;
    if (!(number >= 0 && number < vertices->count && number == floor(number)))
        return JOB_FAIL(reader->builder->job, PERCEPT_BAD_FILE, "a face names vertex %.10g, of %u", number,
                        vertices->count);
    uint32_t index = (uint32_t)number;
    *corner = (mesh_corner){.has_colour = vertices->colours || reader->has_colour, .has_uv = vertices->uv};
    memcpy(corner->position, vertices->positions[index], sizeof corner->position);
    if (vertices->colours)
        memcpy(corner->colour, vertices->colours[index], sizeof corner->colour);
    else if (reader->has_colour)
        ply_row_colour(reader->element, reader->channels, &reader->row, corner->colour);
    if (vertices->uv)
        memcpy(corner->uv, vertices->uv[index], sizeof corner->uv);
    return PERCEPT_OK;
}

static percept_status read_face(face_reader *reader)
{
    const double *values = reader->row.values;
    double texture = reader->texture < 0 ? 0 : values[reader->texture], number;
    reader->builder->material =
        texture >= 0 && texture < reader->file.texture_count ? reader->file.textures[(int)texture] : (text_span){0};
    for (size_t i = 0; i < (size_t)values[reader->indices]; i++) {
        mesh_corner corner;
        TRY(next_item(reader, reader->indices, &number));
        TRY(corner_at(reader, number, &corner));
        for (int axis = 0; axis < 2 && reader->uv >= 0 && values[reader->uv] == 2 * values[reader->indices]; axis++) {
            TRY(next_item(reader, reader->uv, &number));
            corner.uv[axis] = (float)fmin(fmax(number, -1e6), 1e6);
            corner.has_uv = true;
        }
        TRY(mesh_builder_add_corner(reader->builder, &corner));
    }
    return mesh_builder_end_face(reader->builder);
}

/* An index of -1 starts another strip. */
static percept_status read_strips(face_reader *reader)
{
    mesh_corner last[3];
    for (size_t i = 0, length = 0; i < (size_t)reader->row.values[reader->indices]; i++) {
        double number;
        TRY(next_item(reader, reader->indices, &number));
        if (number == -1) {
            length = 0;
            continue;
        }
        TRY(corner_at(reader, number, &last[length++ % 3]));
        if (length >= 3) /* every other triangle is listed backwards */
            TRY(mesh_builder_add_triangle(reader->builder, &last[0], &last[2 - length % 2], &last[1 + length % 2]));
    }
    return PERCEPT_OK;
}

static percept_status read_element(face_reader *reader, const char *name, percept_status (*read)(face_reader *reader))
{
    percept_job *job = reader->builder->job;
    const ply_element *element = reader->element = ply_find_element(&reader->file, name);
    if (!element || element->count == 0)
        return PERCEPT_OK;
    if ((reader->indices = MAX(find_list(element, "vertex_indices"), find_list(element, "vertex_index"))) < 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "its element \"%s\" has no list vertex_indices", name);
    reader->uv = find_list(element, "texcoord");
    reader->texture = ply_find_property(element, "texnumber");
    reader->has_colour = ply_find_colour(element, reader->channels);
    text_scanner cursor = element->rows;
    for (uint32_t i = 0; i < element->count; i++) {
        TRY(ply_next_row(&reader->file, element, &cursor, &reader->row, &job->error));
        TRY(read(reader));
    }
    return PERCEPT_OK;
}

percept_status mesh_read_ply(const percept_file *file, mesh_builder *builder)
{
    percept_job *job = builder->job;
    face_reader reader = {.builder = builder};
    if (builder->materials)
        builder->materials->materials_are_pictures = true;
    TRY(ply_open(job, file->bytes, file->size, &reader.file));
    TRY(ply_read_vertices(job, &reader.file, &reader.vertices));
    TRY(read_element(&reader, "face", read_face));
    TRY(read_element(&reader, "tristrips", read_strips));
    job_release(job, reader.vertices.positions);
    job_release(job, reader.vertices.colours);
    job_release(job, reader.vertices.uv);
    return PERCEPT_OK;
}
