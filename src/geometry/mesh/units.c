#include "geometry/mesh/units.h"

#include "core/job.h"
#include "core/text.h"

#include <stdio.h>

static const double MIN_DIAMETER = 0.002, MAX_DIAMETER = 6; /* metres, from a watch screw to a car's body */

const char *const mesh_unit_names[] = {"m", "mm", "cm", "in", NULL};
const double mesh_unit_metres[] = {1, 0.001, 0.01, 0.0254};

static bool is_handled(double diameter)
{
    return diameter >= MIN_DIAMETER && diameter <= MAX_DIAMETER;
}

percept_status mesh_check_unit(percept_job *job, double diameter, double unit)
{
    if (is_handled(diameter))
        return PERCEPT_OK;
    char others[128] = "", item[48];
    for (int i = 0; i < MESH_UNIT_COUNT; i++) {
        double other = diameter / unit * mesh_unit_metres[i];
        snprintf(item, sizeof item, "%s gives %.3g m", mesh_unit_names[i], other);
        if (is_handled(other))
            text_append_item(others, sizeof others, item);
    }
    return JOB_FAIL(job, PERCEPT_BAD_OPTION,
                    "unit: the mesh would be %.3g m across, outside %g to %g m, so its unit is wrong; %s", diameter,
                    MIN_DIAMETER, MAX_DIAMETER, *others ? others : "scale it, or remove any stray faces");
}
