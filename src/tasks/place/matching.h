/* Matches a view's local descriptors to a keyframe's, and verifies their geometry. */
#ifndef TASKS_PLACE_MATCHING_H
#define TASKS_PLACE_MATCHING_H

#include "nn/kernels/kernels.h"
#include "tasks/place/tuning.h"
#include "tasks/place/vocabulary.h"

typedef struct {
    int16_t query[2], keyframe[2]; /* column and row */
    float weight;                  /* 0 to 1, after geometric verification */
} cell_correspondence;

typedef struct {
    float score, spread;
} match_result;

typedef enum {
    MATCH_FINE,
    MATCH_COARSE, /* half the view's cells and the first few components: for ranking only */
} match_level;

/* One view, prepared for matching with many keyframes. Its memory belongs to the job. */
typedef struct {
    const nn_kernels *kernels;
    int columns, rows, cell_bytes;
    int dimensions, cell_step, used_cells, free_cells;
    bool *is_evidence, is_textured; /* each cell that is textured and not static; whether enough are */
    float *packed, *other, *affinities, *column_sums, *votes, *blurred;
    float *smoothing[2]; /* for each axis, the kernel between each two of the accumulator's bins */
    cell_correspondence *correspondences;
} view_matcher;

/* Only the cells that are free take part. `is_free` may be NULL for all of them. */
percept_status matcher_create(percept_job *job, const nn_kernels *kernels, const percept_vocabulary *vocabulary,
                              const percept_view *view, const uint8_t *is_free, match_level level, view_matcher *made);
match_result matcher_match(view_matcher *view, const uint8_t *keyframe);

/* Between a cell of the view and one of the keyframe that it last matched finely. */
float matcher_cosine(const view_matcher *matcher, int cell, int keyframe_cell);

/* Between two cells as they are stored. */
float cell_cosine(const uint8_t *first, const uint8_t *second, int bytes);

#endif
