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

#endif
