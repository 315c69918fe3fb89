/* PLY files, text or binary, with their elements in any order. Meshes and point clouds both come in them. */
#ifndef CORE_PLY_H
#define CORE_PLY_H

#include "core/job.h"
#include "core/scanner.h"

enum { PLY_MAX_ELEMENTS = 16, PLY_MAX_PROPERTIES = 96, PLY_MAX_TEXTURES = 64 };

typedef struct {
    int bytes; /* 0 for none */
    bool is_signed, is_real;
} ply_type;

typedef struct {
    text_span name;
    ply_type type, count_type; /* only a list has the second */
} ply_property;

typedef struct {
    text_span name;
    uint32_t count;
    ply_property properties[PLY_MAX_PROPERTIES];
    int property_count;
    text_scanner rows; /* at the first */
} ply_element;

/* Borrows the file's bytes. */
typedef struct {
    enum { PLY_TEXT, PLY_LITTLE_ENDIAN, PLY_BIG_ENDIAN } format;
    ply_element *elements;
    int element_count;
    text_span textures[PLY_MAX_TEXTURES]; /* the names in MeshLab's TextureFile comments */
    int texture_count;
} ply_file;

typedef struct {
    uint32_t count;
    float (*positions)[3]; /* as written, so perhaps not finite */
    uint8_t (*colours)[3]; /* or NULL */
    float (*uv)[2];        /* texture coordinates, or NULL */
} ply_vertices;

/* One row. A list's value is its length, and ply_next_number reads its items from `items`. */
typedef struct {
    double values[PLY_MAX_PROPERTIES];
    text_scanner items[PLY_MAX_PROPERTIES];
} ply_row;

bool ply_has_magic(const void *bytes, size_t size);

/* Reads the header, and checks that the file holds every row that it lists. */
percept_status ply_open(percept_job *job, const void *bytes, size_t size, ply_file *file);

/* NULL, and -1, where there is none. */
const ply_element *ply_find_element(const ply_file *file, const char *name);
int ply_find_property(const ply_element *element, const char *name);

/* The arrays belong to the job. */
percept_status ply_read_vertices(percept_job *job, const ply_file *file, ply_vertices *vertices);

/* `cursor` starts as the element's `rows`. */
percept_status ply_next_row(const ply_file *file, const ply_element *element, text_scanner *cursor, ply_row *row,
                            percept_error *error);
percept_status ply_next_number(const ply_file *file, ply_type type, text_scanner *cursor, double *value,
                               percept_error *error);

/* Finds the red, green and blue properties, and reads a row's colour from them. */
bool ply_find_colour(const ply_element *element, int channels[3]);
void ply_row_colour(const ply_element *element, const int channels[3], const ply_row *row, uint8_t colour[3]);

#endif
