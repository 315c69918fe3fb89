/* Finds and reads the files that a mesh refers to. */
#ifndef CLI_OBJECTS_MATERIAL_FILES_H
#define CLI_OBJECTS_MATERIAL_FILES_H

#include "cli/objects/materials.h"
#include "geometry/mesh/builder.h"

/* Gives each triangle's material, or NULL, with its texture loaded. They belong to the job. */
percept_status material_files_load(percept_job *job, const char *mesh_path, const mesh_materials *references,
                                   uint32_t triangle_count, const material ***surfaces);

#endif
