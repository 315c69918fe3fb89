/* The colours and textures of an OBJ file's MTL libraries, and the textures that a PLY file names. */
#ifndef CLI_OBJECTS_MATERIALS_H
#define CLI_OBJECTS_MATERIALS_H

#include "core/job.h"
#include "core/scanner.h"

#include <percept/frame.h>

enum { MAX_MATERIALS = 4096 };

typedef struct {
    text_span name;
    bool has_colour;
    float colour[3];        /* from 0 to 1 */
    text_span texture_name; /* empty for none */
    float offset[3], scale[3];
    bool clamps;        /* or else the texture repeats */
    const char *folder; /* of the file that names the texture */
    bool is_loaded;
    percept_image texture; /* with no pixels if it could not be read */
} material;

typedef struct {
    material *items; /* room for MAX_MATERIALS, in the job */
    int count;
} material_list;

/* Adds the materials of an MTL file, whose bytes they borrow. */
percept_status materials_parse(percept_job *job, const percept_file *file, const char *folder, material_list *list);

/* The next material, with this name and nothing else. NULL on failure. */
material *materials_add(percept_job *job, text_span name, const char *folder, material_list *list);

#endif
