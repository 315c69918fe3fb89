/* Mesh files, and the MTL files beside them. */
#include "cli/objects/materials.h"
#include "geometry/mesh/formats.h"
#include "targets.h"

#include <math.h>
#include <stdlib.h>

percept_status fuzz_mesh(percept_job *job, percept_file input)
{
    percept_mesh mesh;
    mesh_materials materials;
    TRY(materials_parse(job, &input, "", &(material_list){0}));
    TRY(mesh_decode(job, &input, &materials, &mesh));
    for (size_t i = 0; i < 3 * (size_t)mesh.triangle_count; i++) {
        uint32_t vertex = mesh.triangles[i / 3][i % 3];
        if (vertex >= mesh.vertex_count || !isfinite(mesh.vertices[vertex][i % 3]))
            abort();
    }
    return PERCEPT_OK;
}
