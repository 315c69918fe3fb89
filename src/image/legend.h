/* What an overlay's colours mean, written in its corner. */
#ifndef IMAGE_LEGEND_H
#define IMAGE_LEGEND_H

#include "image/labels.h"

enum { LEGEND_CAPACITY = 16, LEGEND_TEXT_SIZE = 24 };

typedef struct {
    struct {
        uint32_t colour; /* 0xRRGGBB */
        char text[LEGEND_TEXT_SIZE];
    } entries[LEGEND_CAPACITY];
    int count;
} legend;

/* An entry for each label that the runs hold. A long name is cut short, and labels past the capacity are left out. */
void legend_add_labels(legend *key, const label_runs *runs, const char *(*name_of)(const void *context, int label),
                       const void *context);

/* In the bottom left corner, unless it would cover over half of the picture's width or height. */
void legend_paint(const legend *key, int width, int height, uint8_t *rgb);

#endif
