/* Wavefront OBJ. The vertices are counted, then read, and the faces come last, since they may refer ahead. */
#include "geometry/mesh/formats.h"

#include <math.h>
#include <string.h>

typedef struct {
    float position[3], colour[3]; /* the second is NaN where there is none */
} obj_vertex;

typedef struct {
    mesh_builder *builder;
    obj_vertex *vertices;
    float (*uv)[2];
    uint32_t vertex_total, uv_total;
    uint32_t vertex_count, uv_count; /* so far, which negative indices count back from */
    float brightest;
} obj_reader;

typedef percept_status statement_reader(obj_reader *reader, text_span keyword, text_scanner *text);

static percept_status read_statements(const percept_file *file, obj_reader *reader, statement_reader *read)
{
    reader->vertex_count = reader->uv_count = 0;
    for (text_scanner text = scanner_begin(file->bytes, file->size); scanner_find_word(&text);
         scanner_next_line(&text)) {
        text_span keyword = *text.at == '#' ? (text_span){text.at, 0} : scanner_word(&text);
        TRY(read ? read(reader, keyword, &text) : PERCEPT_OK);
        reader->vertex_count += span_is(keyword, "v");
        reader->uv_count += span_is(keyword, "vt");
    }
    return job_check(reader->builder->job);
}

static percept_status read_vertex(obj_reader *reader, text_span keyword, text_scanner *text)
{
    percept_error *error = &reader->builder->job->error, ignored;
    if (span_is(keyword, "vt") && scanner_floats(text, 2, reader->uv[reader->uv_count], &ignored) != PERCEPT_OK)
        reader->uv[reader->uv_count][1] = 0; /* v is optional */
    if (!span_is(keyword, "v"))
        return PERCEPT_OK;
    obj_vertex *vertex = &reader->vertices[reader->vertex_count];
    TRY(scanner_floats(text, 3, vertex->position, error));
    text_scanner ahead = *text;
    if (scanner_word(&ahead).length == 0 || scanner_floats(text, 3, vertex->colour, &ignored) != PERCEPT_OK)
        vertex->colour[0] = NAN;
    for (int i = 0; i < 3 && !isnan(vertex->colour[0]); i++)
        reader->brightest = fmaxf(reader->brightest, vertex->colour[i]);
    return PERCEPT_OK;
}

/* Takes the index before the next slash. */
static bool take_index(text_span *word, uint32_t so_far, uint32_t total, uint32_t *index)
{
    const char *slash = memchr(word->start, '/', word->length);
    size_t length = slash ? (size_t)(slash - word->start) : word->length, used = length + (slash != NULL);
    double number;
    bool is_index = span_number((text_span){word->start, length}, &number) && number == floor(number);
    *word = (text_span){word->start + used, word->length - used};
    number += number < 0 ? (double)so_far : -1;
    is_index = is_index && number >= 0 && number < total;
    *index = is_index ? (uint32_t)number : 0;
    return is_index;
}

static percept_status read_face(obj_reader *reader, text_scanner *text)
{
    mesh_builder *builder = reader->builder;
    float per_level = reader->brightest < 2 ? UINT8_MAX : 1;
    for (text_span word; (word = scanner_word(text)).length > 0 && *word.start != '#';) {
        uint32_t index;
        if (!take_index(&word, reader->vertex_count, reader->vertex_total, &index))
            return JOB_FAIL(builder->job, PERCEPT_BAD_FILE,
                            "line %ld: the face names a vertex that is not among the %u", text->line,
                            reader->vertex_total);
        const obj_vertex *vertex = &reader->vertices[index];
        mesh_corner corner = {.has_colour = !isnan(vertex->colour[0])};
        memcpy(corner.position, vertex->position, sizeof corner.position);
        for (int i = 0; i < 3 && corner.has_colour; i++)
            corner.colour[i] = (uint8_t)fminf(fmaxf(per_level * vertex->colour[i] + 0.5F, 0), UINT8_MAX);
        if ((corner.has_uv = take_index(&word, reader->uv_count, reader->uv_total, &index)))
            memcpy(corner.uv, reader->uv[index], sizeof corner.uv);
        TRY(mesh_builder_add_corner(builder, &corner));
    }
    if (builder->corner_count < 3 && text->at == text->end)
        return JOB_FAIL(builder->job, PERCEPT_BAD_FILE, "line %ld: it is cut short within a face", text->line);
    return mesh_builder_end_face(builder);
}

static percept_status read_surface(obj_reader *reader, text_span keyword, text_scanner *text)
{
    mesh_materials *materials = reader->builder->materials;
    if (span_is(keyword, "f"))
        return read_face(reader, text);
    if (span_is(keyword, "surf"))
        return JOB_FAIL(reader->builder->job, PERCEPT_BAD_FILE, "line %ld: it is a NURBS surface; export polygons",
                        text->line);
    if (span_is(keyword, "usemtl"))
        reader->builder->material = scanner_rest(text);
    if (span_is(keyword, "mtllib") && materials && materials->library_count < MESH_MAX_LIBRARIES)
        materials->libraries[materials->library_count++] = scanner_rest(text);
    return PERCEPT_OK;
}

percept_status mesh_read_obj(const percept_file *file, mesh_builder *builder)
{
    percept_job *job = builder->job;
    obj_reader reader = {.builder = builder};
    TRY(read_statements(file, &reader, NULL));
    reader.vertices = job_zeroed(job, reader.vertex_total = reader.vertex_count, sizeof *reader.vertices);
    reader.uv = job_zeroed(job, reader.uv_total = reader.uv_count, sizeof *reader.uv);
    TRY(reader.vertices && reader.uv ? read_statements(file, &reader, read_vertex) : job_failure(job));
    TRY(read_statements(file, &reader, read_surface));
    job_release(job, reader.vertices);
    job_release(job, reader.uv);
    return PERCEPT_OK;
}
