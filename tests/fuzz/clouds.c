/* Point clouds, from the file to the frame. */
#include "targets.h"

#include <math.h>
#include <percept/sensor.h>
#include <stdlib.h>

static percept_status set_cloud(percept_job *job, percept_frame frame, const percept_point_cloud *cloud)
{
    TRY(percept_frame_set_cloud(job, &frame, cloud, NULL));
    for (int i = 0; i < frame.depth.width * frame.depth.height; i++) {
        if (!(frame.depth.metres[i] >= 0 && isfinite(frame.depth.metres[i])))
            abort();
    }
    return percept_frame_check(job, &frame, &(percept_box){0});
}

percept_status fuzz_cloud(percept_job *job, percept_file input)
{
    percept_point_cloud cloud;
    TRY(percept_depth_or_cloud_decode(job, &input, 0, &(percept_depth){0}, &cloud));
    set_cloud(job, (percept_frame){.camera = {30, 30, 16, .cy = 12}}, &cloud);
    return set_cloud(job, (percept_frame){0}, &cloud);
}
