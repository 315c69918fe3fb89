#ifndef TASKS_PLACE_MODEL_H
#define TASKS_PLACE_MODEL_H

#include "model/recogniser.h"
#include "tasks/place/vocabulary.h"

struct percept_place_model {
    picture_network network;
    int columns, rows, channels; /* of its map of descriptors */
    char hash[DIGEST_SIZE];
    percept_vocabulary *vocabulary;
    percept_recogniser *recogniser; /* or NULL */
};

/* Without the vocabulary, in order to train one. `layer` overrides the manifest's unless NULL. */
percept_status place_model_open(const char *folder, const char *layer, const char *kernels, percept_place_model **model,
                                percept_error *error);

percept_status place_check_vocabulary(const percept_place_model *model, const percept_vocabulary *vocabulary,
                                      percept_error *error);

/* As percept_frame_check, and it must have an image. */
percept_status place_check_frame(percept_job *job, const percept_frame *frame);

/* Each cell of the network's map, standardised to zero mean and unit deviation. They belong to the job. */
percept_status place_descriptors(percept_job *job, const percept_place_model *model, const percept_image *image,
                                 float **descriptors);

/* The view of descriptors that place_descriptors gave, which it overwrites. Every cell counts as textured. */
percept_status place_view(percept_job *job, const percept_vocabulary *vocabulary, float *descriptors,
                          percept_view *view);

/* Centres `count` descriptors in place, and gives each one's principal components. */
void place_project(const percept_vocabulary *vocabulary, float *descriptors, size_t count, float *components);

/* One descriptor's place in the tree's space, from its components. */
void place_tree_point(const percept_vocabulary *vocabulary, const float *components, float *point);

#endif
