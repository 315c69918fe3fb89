/* Pictures whose values are classes. */
#ifndef IMAGE_LABELS_H
#define IMAGE_LABELS_H

#include <percept/frame.h>

enum { LABEL_VOID = 255 }; /* counts for no class */

typedef struct {
    int width, height;
    const uint8_t *labels;
} label_picture;

typedef struct {
    uint16_t u, v, length;
    uint8_t label;
    uint8_t tint; /* the label whose colour an overlay gives it, or 0 for its own */
} label_run;

/* The same picture, as its stretches of one label in reading order. Those of the background are left out. */
typedef struct {
    int width, height, background;
    label_run *runs;
    int count;
} label_runs;

/* Results belong to the job. */
percept_status label_runs_find(percept_job *job, const label_picture *picture, int background, label_runs *runs);
percept_status label_runs_paint(percept_job *job, const label_runs *runs, label_picture *picture);

/* 0xRRGGBB. Neighbouring labels differ most. */
uint32_t label_colour(int label);

/* png.c. Reads a palette's indices or grey values, and writes 8-bit grey. */
percept_status label_png_decode(percept_job *job, const percept_file *file, label_picture *picture);
percept_status label_png_encode(percept_job *job, const label_picture *picture, percept_file *file);
/* Writes 16-bit grey. */
percept_status instance_png_encode(percept_job *job, int width, int height, const uint16_t *numbers,
                                   percept_file *file);

/* The mask becomes the alpha. percept_image_decode and percept_mask_decode give both back whole, as long as the mask
 * leaves some pixel out. */
percept_status masked_png_encode(percept_job *job, const percept_image *image, const percept_mask *mask,
                                 percept_file *file);

#endif
