/* From an image to class scores on the network's grid, and from those to a label for every pixel. */
#ifndef MODEL_SCORES_H
#define MODEL_SCORES_H

#include "model/segmenter.h"

typedef struct {
    resampling input;        /* from the frame to the network's pixels */
    double scale_u, scale_v; /* cells for each pixel of the frame, from the corner of input.source */
    int columns, rows;
    int count;                   /* of the classes that are probable somewhere */
    uint8_t labels[MAX_CLASSES]; /* which those are */
    int stride;                  /* floats for each cell */
    float *values;               /* log-probabilities from the network, or probabilities from the CRF */
} score_grid;

typedef struct {
    int class_count;
    bool gives_probabilities; /* or else logits */
} score_format;

/* scores.c. Checks and uses up a network's output, for an input that was made as `how` says. */
percept_status scores_read(percept_job *job, score_format format, const nn_array *output, const resampling *how,
                           score_grid *grid);

/* Covers at least the frame's roi. */
percept_status scores_compute(percept_job *job, const percept_segment_model *model, const percept_frame *frame,
                              percept_box whole, score_grid *grid);

/* upsample.c. The CRF's beliefs, with a cell for each of the network's pixels. */
percept_status scores_refine(percept_job *job, const nn_kernels *kernels, const percept_crf *crf,
                             const percept_image *image, const score_grid *grid, score_grid *refined);

/* Writes the best class, by bilinear interpolation, to `area` of a segmentation mask that is `width` wide. */
percept_status scores_to_labels(percept_job *job, const score_grid *grid, percept_box area, int width, uint8_t *labels);

#endif
