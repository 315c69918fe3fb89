/* An affordance model: a network, or the published sparse dictionaries and CRFs. */
#ifndef TASKS_AFFORDANCE_MODEL_H
#define TASKS_AFFORDANCE_MODEL_H

#include "tasks/affordance/sparse_crf.h"

/* By label. Ends with NULL. */
extern const char *const affordance_names[];

struct percept_affordance_model {
    bool is_sparse;
    picture_network network;
    sparse_crf sparse;
    memory_arena arena;
};

/* network.c. The network's scores for a surface that was reduced as it asks. */
height_map_request network_surface(const picture_network *network);
percept_status network_score(percept_job *job, const picture_network *network, const percept_image *image,
                             const height_map *surface, score_grid *grid);

#endif
