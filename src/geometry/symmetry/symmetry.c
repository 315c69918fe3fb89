#include "geometry/symmetry/symmetry.h"

#include "geometry/symmetry/group.h"
#include "geometry/symmetry/revolution.h"

percept_status symmetries_find(percept_job *job, const percept_mesh *mesh, const kd_tree *surfels, double diameter,
                               percept_symmetries *found)
{
    symmetry_fit fit;
    *found = (percept_symmetries){0};
    TRY(symmetry_fit_prepare(job, mesh, surfels, diameter, &fit));
    TRY(symmetry_find_revolution(&fit, found));
    return found->continuous_count > 0 ? PERCEPT_OK : symmetry_find_group(&fit, found);
}
