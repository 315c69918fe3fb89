/* Tells mesh files apart by their content. */
#include "geometry/mesh/formats.h"

#include "core/ply.h"

#include <string.h>

typedef struct {
    const char *name;
    percept_status (*read)(const percept_file *file, mesh_builder *builder);
} mesh_format;

static percept_status refuse_other_formats(percept_job *job, const percept_file *file)
{
    static const char *const others[][2] = {
        {"# .PCD", "PCD"},           {"VERSION .", "PCD"},        {"VERSION 0.", "PCD"},    {"glTF", "glTF"},
        {"PK\3\4", "ZIP or 3MF"},    {"<?xml", "XML or COLLADA"}, {"Kaydara", "FBX"},       {"\x1f\x8b", "gzip"},
        {"\xff\xfe", "UTF-16 text"}, {"\xfe\xff", "UTF-16 text"}, {"\xff\xd8\xff", "JPEG"}, {"\x89PNG", "PNG"},
    };
    text_scanner text = scanner_begin(file->bytes, file->size);
    scanner_find_word(&text);
    text_span line = scanner_rest(&text);
    if (mesh_is_step(file))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "STEP is not a mesh; store it with `percept object FILE --store NAME`");
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (span_is((text_span){line.start, MIN(line.length, strlen(others[i][0]))}, others[i][0]))
            return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s is not supported; export the surface as a PLY, STL or OBJ mesh",
                            others[i][1]);
    }
    return PERCEPT_OK;
}

bool mesh_is_step(const percept_file *file)
{
    static const char MAGIC[] = "ISO-10303-21";
    text_scanner text = scanner_begin(file->bytes, file->size);
    scanner_find_word(&text);
    return span_is((text_span){text.at, MIN((size_t)(text.end - text.at), strlen(MAGIC))}, MAGIC);
}

/* A binary STL file may begin with any words, "solid" among them, so its length speaks first. */
static percept_status identify(percept_job *job, const percept_file *file, mesh_format *format)
{
    int64_t spare = stl_spare_bytes(file);
    bool is_ply = ply_has_magic(file->bytes, file->size);
    if (spare != 0)
        TRY(refuse_other_formats(job, file));
    *format = is_ply && spare != 0 ? (mesh_format){"PLY", mesh_read_ply} : (mesh_format){"STL", mesh_read_binary_stl};
    if (is_ply || spare >= 0)
        return PERCEPT_OK;
    for (text_scanner text = scanner_begin(file->bytes, file->size); scanner_find_word(&text);
         scanner_next_line(&text)) {
        text_span word = scanner_word(&text);
        double number;
        bool is_stl = span_is(word, "facet");
        *format = is_stl ? (mesh_format){"STL", mesh_read_text_stl} : (mesh_format){"OBJ", mesh_read_obj};
        if (is_stl || (span_is(word, "v") && span_number(scanner_word(&text), &number)))
            return PERCEPT_OK;
    }
    return JOB_FAIL(job, PERCEPT_BAD_FILE,
                    "these %zu bytes are no whole PLY, STL or OBJ file; with curl, use --data-binary @FILE",
                    file->size);
}

percept_status mesh_decode(percept_job *job, const percept_file *file, mesh_materials *materials, percept_mesh *mesh)
{
    mesh_format format;
    mesh_builder builder = {job, .materials = materials};
    if (materials)
        *materials = (mesh_materials){0};
    TRY(identify(job, file, &format));
    TRY(error_within(format.name, format.read(file, &builder), &job->error));
    return error_within(format.name, mesh_builder_finish(&builder, mesh), &job->error);
}

percept_status percept_mesh_decode(percept_job *job, const percept_file *file, percept_mesh *mesh)
{
    return mesh_decode(job, file, NULL, mesh);
}
