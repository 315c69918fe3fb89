/* Networks that take depth. Their input has five channels: normalised red, green and blue, all 0 without an image; the
 * height above the table in metres, 0 at a hole; and 1 where depth was measured. */
#ifndef TASKS_DEPTH_NETWORK_H
#define TASKS_DEPTH_NETWORK_H

#include "model/network.h"
#include "tasks/table_surface.h"

/* `how` is network_fit's, at the surface's scale. A surface with no points counts as all holes. */
percept_status depth_network_run(percept_job *job, const picture_network *network, const percept_image *image,
                                 const table_surface *surface, const resampling *how, nn_array outputs[NN_MAX_PORTS]);

#endif
