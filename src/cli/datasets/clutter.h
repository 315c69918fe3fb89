/* Frames with a true mask for each object. docs/reference/datasets.md gives the two layouts. */
#ifndef CLI_DATASETS_CLUTTER_H
#define CLI_DATASETS_CLUTTER_H

#include "cli/datasets/walk.h"
#include "image/labels.h"

#include <percept/frame.h>

#define CLUTTER_MASK_SUFFIX "_instances.png"

typedef struct {
    const char *folder;
    bool is_voc, has_depth;
    path_list stems; /* in a VOC folder, only names */
} clutter_set;

enum { CLUTTER_UNLABELLED = UINT16_MAX };

typedef struct {
    percept_frame frame;
    uint16_t *truth;       /* for each pixel: 0 for the background, 1 to `count`, or CLUTTER_UNLABELLED */
    int count;             /* some numbers may have no pixel */
    label_picture classes; /* of a VOC folder */
} clutter_frame;

/* `split` is a VOC folder's list, or else what the frames' names start with. NULL takes all. */
percept_status clutter_open(percept_job *job, const char *folder, const char *split, clutter_set *set);
percept_status clutter_read(percept_job *job, const clutter_set *set, size_t index, clutter_frame *item);
/* Adds the depth and the camera that lie beside a picture. */
percept_status clutter_read_depth(percept_job *job, const char *stem, percept_frame *frame);

#endif
