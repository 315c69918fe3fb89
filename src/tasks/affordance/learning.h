/* Max-margin learning of one affordance's dictionary and CRF. */
#ifndef TASKS_AFFORDANCE_LEARNING_H
#define TASKS_AFFORDANCE_LEARNING_H

#include "tasks/affordance/sparse_crf.h"

/* One frame, over the cells of its field. */
typedef struct {
    feature_map map;
    const uint8_t *labels;
    grid_field field;
} part_example;

typedef struct {
    int label;
    float positive_weight; /* of a cell of that label; any other weighs 1 */
    lasso_tables tables;
    field_workspace space;
    sparse_code *codes;
    float *unary, *weights;
    bool *violating;
} part_learner;

/* For examples of up to this many nodes. */
percept_status learner_create(percept_job *job, int label, int nodes, part_learner *learner);

/* l = E(Y) - E(Y') + Hamming(Y', Y), for the labelling Y' that makes it greatest. Fills in its gradient. */
double margin_loss(part_learner *learner, const part_model *part, const part_example *example, part_model *gradient);

typedef enum {
    LEARN_JOINTLY, /* as published */
    LEARN_IN_TURN, /* the dictionary to reconstruct, and then the CRF */
    LEARN_CODING,  /* that dictionary and a linear SVM, with no CRF */
} learning_scheme;

void part_learn(part_learner *learner, const part_example *examples, int count, learning_scheme scheme,
                part_model *part);

#endif
