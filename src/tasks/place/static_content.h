/* What moves with the camera, such as the robot's deck, a projector's dots or a time stamp, and so is no evidence of a
 * place. It is what the map's mask hides, and what a query shares with most of a few keyframes that differ from each
 * other: the reference keyframes. */
#ifndef TASKS_PLACE_STATIC_CONTENT_H
#define TASKS_PLACE_STATIC_CONTENT_H

#include "tasks/place/local/grey.h"
#include "tasks/place/local/matches.h"
#include "tasks/place/matching.h"

enum { BLOCK_COLUMNS = 32, BLOCK_ROWS = 24, BLOCKS = BLOCK_COLUMNS * BLOCK_ROWS, BLOCK_SIDE = 12 };

/* A reference's fine detail, rounded to bytes, and each block's sum of their squares. */
typedef struct {
    int8_t values[BLOCKS * BLOCK_SIDE * BLOCK_SIDE];
    float energies[BLOCKS];
} stored_detail;

percept_status detail_store(percept_job *job, const nn_kernels *kernels, const percept_image *image,
                            stored_detail *stored);

/* Of a query's picture. */
typedef struct {
    uint8_t is_free[BLOCKS];
    float grey[BLOCKS], detail[BLOCKS]; /* each block's mean, and the variance of its fine detail */
} picture_blocks;

/* Sets each of `columns` x `rows` cells to whether the mask selects all of it. An absent mask selects everything. */
void mask_reduce(const percept_mask *mask, int columns, int rows, uint8_t *selected);

/* Whether two sets of descriptors show much the same, cell for cell. */
bool views_are_alike(const percept_vocabulary *vocabulary, const uint8_t *first, const uint8_t *second);

/* Clears `is_free` for each of the network's cells that shows the same in most of the references. */
void find_static_cells(const percept_vocabulary *vocabulary, const uint8_t *descriptors, const uint8_t *references,
                       int count, uint8_t *is_free);

/* The same for the fine detail of each block. `grey` is the image at any size, which may save resampling it. */
percept_status find_static_blocks(percept_job *job, const nn_kernels *kernels, const percept_image *image,
                                  const grey_image *grey, const percept_mask *mask, const stored_detail *references,
                                  int count, picture_blocks *blocks);

/* For a feature_filter, over picture_blocks. */
bool block_is_free(const void *blocks, float u, float v);

/* A small map has no references. Matches that have not moved are therefore dropped, unless the two pictures are alike
 * as a whole, as from a camera that has not moved either. */
bool matches_seem_static(const match_list *matches);
percept_status drop_static_matches(percept_job *job, const picture_blocks *blocks, const percept_image *keyframe,
                                   match_list *matches);

#endif
