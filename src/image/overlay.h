/* An answer drawn over its frame. Tasks note the strokes; painting and encoding wait until someone looks. */
#ifndef IMAGE_OVERLAY_H
#define IMAGE_OVERLAY_H

#include "image/legend.h"
#include "image/probability_maps.h"

enum { OVERLAY_MAX_SIDE = 1280 };

typedef struct {
    double from[2], to[2]; /* pixels of the frame */
    double thickness;      /* pixels of a picture 640 wide */
    uint32_t colour;       /* 0xRRGGBB */
} overlay_stroke;

typedef struct {
    percept_image backdrop;
    percept_file backdrop_file; /* stands in for the backdrop's pixels while those are NULL */
    double scale;               /* backdrop pixels per frame pixel */
    overlay_stroke *strokes;
    int stroke_count;
    label_runs labels;              /* tinted under the strokes; all zero if the answer has none */
    probability_maps probabilities; /* not drawn, but kept with the rest; likewise */
    legend key;
} overlay;

/* Takes the frame's image, or else its depth in grey, and makes room for strokes. Borrows from the frame. */
percept_status overlay_start(percept_job *job, const percept_frame *frame, int max_strokes, overlay *drawing);
void overlay_add(overlay *drawing, const double from[2], const double to[2], double thickness, uint32_t colour);

percept_status overlay_render(percept_job *job, const overlay *drawing, percept_file *jpeg);

#endif
