/* Networks that take depth. Their input has five channels: normalised red, green and blue, all 0 without an image; the
 * height above the support in metres, 0 at a hole; and 1 where depth was measured. */
#ifndef MODEL_DEPTH_NETWORK_H
#define MODEL_DEPTH_NETWORK_H

#include "model/network.h"
#include "scene/height_map.h"

enum { DEPTH_NETWORK_HEIGHT = 3, DEPTH_NETWORK_MEASURED, DEPTH_NETWORK_CHANNELS };

/* `how` is network_fit's, at the map's scale. A map with no points counts as all holes. */
percept_status depth_network_input(percept_job *job, const picture_network *network, const percept_image *image,
                                   const height_map *map, const resampling *how, nn_array *input);
percept_status depth_network_run(percept_job *job, const picture_network *network, const percept_image *image,
                                 const height_map *map, const resampling *how, nn_array outputs[NN_MAX_PORTS]);

#endif
