#include "tasks/affordance/model.h"

#include "core/job.h"
#include "model/depth_network.h"

height_map_request network_surface(const picture_network *network)
{
    return (height_map_request){CELL_METRES, .max_cells = network->manifest.input_pixels};
}

percept_status network_score(percept_job *job, const picture_network *network, const percept_image *image,
                             const height_map *surface, score_grid *grid)
{
    resampling how = network_fit(network, surface->how.source, surface->how.scale_u);
    nn_array outputs[NN_MAX_PORTS];
    TRY(depth_network_run(job, network, image, surface, &how, outputs));
    return scores_read(job, (score_format){PERCEPT_AFFORDANCES + 1, false}, &outputs[0], &how, grid);
}
