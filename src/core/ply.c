/* Opening a PLY file, and walking its rows. */
#include "core/ply.h"

#include <math.h>
#include <string.h>

enum { ROWS_PER_CHECK = 1 << 16 };

static percept_status cut_short(percept_error *error)
{
    return FAIL(error, PERCEPT_BAD_FILE, "it is cut short of what its header lists");
}

static bool parse_type(text_span word, ply_type *type)
{
    static const struct {
        const char *name, *other_name;
        ply_type type;
    } types[] = {
        {"char", "int8", {1, true, false}},    {"uchar", "uint8", {1, false, false}},
        {"short", "int16", {2, true, false}},  {"ushort", "uint16", {2, false, false}},
        {"int", "int32", {4, true, false}},    {"uint", "uint32", {4, false, false}},
        {"long", "int64", {8, true, false}},   {"ulong", "uint64", {8, false, false}},
        {"float", "float32", {4, true, true}}, {"double", "float64", {8, true, true}},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        *type = types[i].type;
        if (span_is(word, types[i].name) || span_is(word, types[i].other_name))
            return true;
    }
    return false;
}

/* These three give what the line should have been, or NULL if it is sound. */
static const char *parse_format(text_scanner *text, ply_file *file)
{
    static const char *const names[] = {"ascii", "binary_little_endian", "binary_big_endian"};
    text_span word = scanner_word(text);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        file->format = i;
        if (span_is(word, names[i]))
            return NULL;
    }
    return "ascii, binary_little_endian or binary_big_endian";
}

static const char *parse_element(text_scanner *text, ply_file *file)
{
    double count;
    text_span name = scanner_word(text);
    if (!span_number(scanner_word(text), &count) || !(count >= 0 && count <= UINT32_MAX && count == floor(count)))
        return "an element's name and its number of rows";
    if (file->element_count == PLY_MAX_ELEMENTS)
        return "at most 16 elements";
    file->elements[file->element_count++] = (ply_element){name, .count = (uint32_t)count};
    return NULL;
}

static const char *parse_property(text_scanner *text, ply_file *file)
{
    if (file->element_count == 0 || file->elements[file->element_count - 1].property_count == PLY_MAX_PROPERTIES)
        return "an element, with at most 96 properties";
    ply_element *element = &file->elements[file->element_count - 1];
    ply_property *property = &element->properties[element->property_count++];
    text_span word = scanner_word(text);
    bool is_list = span_is(word, "list");
    if ((is_list && !parse_type(scanner_word(text), &property->count_type)) ||
        !parse_type(is_list ? scanner_word(text) : word, &property->type))
        return "one of PLY's types, such as float or uchar";
    property->name = scanner_word(text);
    return NULL;
}

/* Binary data may begin with any byte, so the header's last line ends in CRLF only if its lines do not end in CR. */
static percept_status parse_header(text_scanner *text, ply_file *file, percept_error *error)
{
    scanner_find_word(text);
    scanner_next_line(text);
    bool ends_in_cr = text->at[-1] == '\r';
    for (; scanner_find_word(text); scanner_next_line(text)) {
        text_span word = scanner_word(text);
        if (span_is(word, "end_header")) {
            scanner_rest(text);
            if (ends_in_cr && text->at < text->end && file->format != PLY_TEXT)
                text->at++;
            else
                scanner_next_line(text);
            return PERCEPT_OK;
        }
        const char *expected = span_is(word, "format")     ? parse_format(text, file)
                               : span_is(word, "element")  ? parse_element(text, file)
                               : span_is(word, "property") ? parse_property(text, file)
                                                           : NULL;
        if (expected)
            return FAIL(error, PERCEPT_BAD_FILE, "line %ld: expected %s", text->line, expected);
        if (span_is(word, "comment") && span_is(scanner_word(text), "TextureFile") &&
            file->texture_count < PLY_MAX_TEXTURES)
            file->textures[file->texture_count++] = scanner_rest(text);
    }
    return FAIL(error, PERCEPT_BAD_FILE, "it is cut short: its header has no end_header line");
}

static double binary_number(const unsigned char *bytes, ply_type type, bool is_big_endian)
{
    union {
        uint64_t bits;
        double real;
    } wide = {0};
    for (int i = 0; i < type.bytes; i++)
        wide.bits = wide.bits << 8 | bytes[is_big_endian ? i : type.bytes - 1 - i];
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)wide.bits};
    if (type.is_real)
        return type.bytes == sizeof narrow ? narrow.real : wide.real;
    bool is_negative = type.is_signed && bytes[is_big_endian ? 0 : type.bytes - 1] & 0x80;
    return (double)wide.bits - (is_negative ? ldexp(1, 8 * type.bytes) : 0);
}

percept_status ply_next_number(const ply_file *file, ply_type type, text_scanner *cursor, double *value,
                               percept_error *error)
{
    if (file->format == PLY_TEXT)
        return scanner_number(cursor, value, error);
    if (cursor->end - cursor->at < type.bytes)
        return cut_short(error);
    *value = binary_number((const unsigned char *)cursor->at, type, file->format == PLY_BIG_ENDIAN);
    cursor->at += type.bytes;
    return PERCEPT_OK;
}

static percept_status skip_items(const ply_file *file, ply_type type, double count, text_scanner *cursor,
                                 percept_error *error)
{
    if (!(count >= 0 && count * (file->format == PLY_TEXT ? 1 : type.bytes) <= (double)(cursor->end - cursor->at)))
        return cut_short(error);
    if (file->format != PLY_TEXT) {
        cursor->at += (size_t)count * type.bytes;
        return PERCEPT_OK;
    }
    for (size_t i = 0; i < (size_t)count; i++) {
        if (scanner_word(cursor).length == 0)
            return FAIL(error, PERCEPT_BAD_FILE, "line %ld: its list is cut short", cursor->line);
    }
    return PERCEPT_OK;
}

percept_status ply_next_row(const ply_file *file, const ply_element *element, text_scanner *cursor, ply_row *row,
                            percept_error *error)
{
    if (file->format == PLY_TEXT)
        scanner_find_word(cursor);
    for (int i = 0; i < element->property_count; i++) {
        const ply_property *property = &element->properties[i];
        bool is_list = property->count_type.bytes > 0;
        TRY(ply_next_number(file, is_list ? property->count_type : property->type, cursor, &row->values[i], error));
        if (is_list) {
            row->items[i] = *cursor;
            TRY(skip_items(file, property->type, row->values[i], cursor, error));
        }
    }
    if (file->format == PLY_TEXT)
        scanner_next_line(cursor);
    return PERCEPT_OK;
}

static percept_status skip_element(percept_job *job, const ply_file *file, const ply_element *element,
                                   text_scanner *cursor)
{
    ply_type whole_row = {0};
    bool has_list = false;
    for (int i = 0; i < element->property_count; i++) {
        whole_row.bytes += element->properties[i].type.bytes;
        has_list |= element->properties[i].count_type.bytes > 0;
    }
    if (file->format != PLY_TEXT && !has_list)
        return skip_items(file, whole_row, element->count, cursor, &job->error);
    ply_row row;
    for (uint32_t i = 0; i < element->count && element->property_count > 0; i++) {
        if (file->format != PLY_TEXT)
            TRY(ply_next_row(file, element, cursor, &row, &job->error));
        else if (scanner_find_word(cursor))
            scanner_next_line(cursor);
        else
            return cut_short(&job->error);
        TRY(i % ROWS_PER_CHECK ? PERCEPT_OK : job_check(job));
    }
    return PERCEPT_OK;
}

bool ply_has_magic(const void *bytes, size_t size)
{
    text_scanner text = scanner_begin(bytes, MIN(size, 64));
    return scanner_find_word(&text) && span_is(scanner_rest(&text), "ply");
}

percept_status ply_open(percept_job *job, const void *bytes, size_t size, ply_file *file)
{
    text_scanner text = scanner_begin(bytes, size);
    if (!ply_has_magic(bytes, size))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "it does not begin as a PLY file does");
    *file = (ply_file){.elements = job_alloc(job, PLY_MAX_ELEMENTS, sizeof *file->elements)};
    TRY(file->elements ? parse_header(&text, file, &job->error) : job_failure(job));
    for (int i = 0; i < file->element_count; i++) {
        file->elements[i].rows = text;
        TRY(skip_element(job, file, &file->elements[i], &text));
    }
    return PERCEPT_OK;
}

const ply_element *ply_find_element(const ply_file *file, const char *name)
{
    for (int i = 0; i < file->element_count; i++) {
        if (span_is(file->elements[i].name, name))
            return &file->elements[i];
    }
    return NULL;
}

int ply_find_property(const ply_element *element, const char *name)
{
    for (int i = 0; i < element->property_count; i++) {
        if (span_is(element->properties[i].name, name))
            return i;
    }
    return -1;
}
