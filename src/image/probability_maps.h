/* The probability of each class on a coarse grid, from which pictures of the frame's size are made when wanted. */
#ifndef IMAGE_PROBABILITY_MAPS_H
#define IMAGE_PROBABILITY_MAPS_H

#include "image/labels.h"

typedef struct percept_probability_maps {
    int width, height; /* of the frame */
    percept_box area;  /* outside it, every chance is 0 */
    double scale;      /* cells for each pixel, from the area's corner */
    int columns, rows, count;
    const char *const *names; /* of the classes, which outlive any result */
    uint8_t *values;          /* from 0 to 255; one whole grid after another */
} probability_maps;

/* A pixel's place between two cells, for bilinear interpolation. */
typedef struct {
    int before, after;
    float share; /* of the second */
} between;

between between_cells(int pixel, double scale, int cells);

/* For `count` pixels from `first`. They belong to the job; NULL on failure. */
between *between_cells_all(percept_job *job, int first, int count, double scale, int cells);

percept_status probability_map_paint(percept_job *job, const probability_maps *probabilities, int index,
                                     label_picture *picture);

#endif
