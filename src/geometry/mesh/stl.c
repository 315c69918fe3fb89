#include "geometry/mesh/formats.h"

#include <string.h>

enum { TITLE_BYTES = 80, HEADER_BYTES = 84, RECORD_BYTES = 50, CORNER_BYTES = 12, ATTRIBUTE_AT = 48 };
enum { COLOUR_FLAG = 0x8000, CHANNEL_BITS = 5, CHANNEL_WHITE = 31 };

/* A streaming exporter may leave the count at zero. */
static uint32_t record_count(const percept_file *file)
{
    uint32_t count;
    memcpy(&count, (const char *)file->bytes + TITLE_BYTES, sizeof count);
    size_t rest = file->size - HEADER_BYTES;
    return count == 0 && rest % RECORD_BYTES == 0 ? (uint32_t)(rest / RECORD_BYTES) : count;
}

/* Four letters of a text, read as a count, would call for over 7 GB. */
int64_t stl_spare_bytes(const percept_file *file)
{
    if (file->size < HEADER_BYTES || record_count(file) == 0)
        return -1;
    return MAX((int64_t)file->size - HEADER_BYTES - (int64_t)record_count(file) * RECORD_BYTES, -1);
}

/* Materialise puts the part's colour in the title, and clears the flag of a face with its own, red lowest. VisCAM
 * sets the flag of a face with a colour, blue lowest. */
static void read_colour(const char *record, const uint8_t *part_colour, mesh_corner *corner)
{
    uint16_t bits;
    memcpy(&bits, record + ATTRIBUTE_AT, sizeof bits);
    bool has_own = part_colour ? bits != 0 && !(bits & COLOUR_FLAG) : bits & COLOUR_FLAG;
    corner->has_colour = has_own || part_colour;
    for (int i = 0; i < 3 && corner->has_colour; i++) {
        int level = bits >> CHANNEL_BITS * (part_colour ? i : 2 - i) & CHANNEL_WHITE;
        corner->colour[i] = has_own ? level * UINT8_MAX / CHANNEL_WHITE : part_colour[i];
    }
}

/* Padding is no triangle, and shares no corner with one. */
static bool continues_surface(const char *records, uint32_t count)
{
    const char *next = records + (size_t)count * RECORD_BYTES + CORNER_BYTES;
    if (memcmp(next, next + CORNER_BYTES, CORNER_BYTES) == 0)
        return false;
    static const char origin[CORNER_BYTES];
    for (int corner = 0; corner < 3; corner++, next += CORNER_BYTES) {
        if (memcmp(next, origin, CORNER_BYTES) != 0 &&
            memmem(records, (size_t)count * RECORD_BYTES, next, CORNER_BYTES))
            return true;
    }
    return false;
}

percept_status mesh_read_binary_stl(const percept_file *file, mesh_builder *builder)
{
    const char *records = (const char *)file->bytes + HEADER_BYTES;
    uint32_t count = record_count(file);
    if (stl_spare_bytes(file) >= RECORD_BYTES && continues_surface(records, count))
        return JOB_FAIL(builder->job, PERCEPT_BAD_FILE,
                        "it holds more triangles than the %u that its header counts; export it again", count);
    const uint8_t *label = memmem(file->bytes, TITLE_BYTES - 3, "COLOR=", strlen("COLOR="));
    for (uint32_t i = 0; i < count; i++, records += RECORD_BYTES) {
        mesh_corner corners[3] = {0};
        for (size_t k = 0; k < 3; k++) {
            memcpy(corners[k].position, records + (k + 1) * CORNER_BYTES, CORNER_BYTES);
            read_colour(records, label ? label + strlen("COLOR=") : NULL, &corners[k]);
        }
        TRY(mesh_builder_add_triangle(builder, &corners[0], &corners[1], &corners[2]));
    }
    return PERCEPT_OK;
}

/* A file may hold several solids. */
percept_status mesh_read_text_stl(const percept_file *file, mesh_builder *builder)
{
    percept_job *job = builder->job;
    bool is_closed = false;
    for (text_scanner text = scanner_begin(file->bytes, file->size); scanner_find_word(&text);) {
        text_span word = scanner_word(&text);
        if (span_is(word, "vertex")) {
            mesh_corner corner = {0};
            TRY(scanner_floats(&text, 3, corner.position, &job->error));
            TRY(mesh_builder_add_corner(builder, &corner));
            is_closed = false;
        } else if (span_is(word, "endfacet") || (span_is(word, "facet") && builder->corner_count > 0)) {
            if (builder->corner_count < 3)
                return JOB_FAIL(job, PERCEPT_BAD_FILE, "line %ld: the facet has under three vertices", text.line);
            TRY(mesh_builder_end_face(builder));
        } else if (span_is(word, "solid") || span_is(word, "endsolid")) {
            is_closed = span_is(word, "endsolid");
            scanner_next_line(&text);
        } else if (span_is(word, "end")) {
            is_closed = span_is(scanner_word(&text), "solid");
            TRY(mesh_builder_end_face(builder));
            scanner_next_line(&text);
        }
    }
    return is_closed ? mesh_builder_end_face(builder)
                     : JOB_FAIL(job, PERCEPT_BAD_FILE, "it is cut short, with no endsolid after its last facet");
}
