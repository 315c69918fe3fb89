/* Pictures with true labels, from a PASCAL VOC or BOP folder, in the label values of one model. */
#ifndef CLI_DATASETS_LABELLED_H
#define CLI_DATASETS_LABELLED_H

#include "cli/datasets/bop.h"
#include "cli/datasets/walk.h"
#include "image/labels.h"

#include <percept/segment.h>

typedef struct {
    const char *folder;
    const percept_segment_model *model;
    size_t count;
    bop_frame *frames; /* for BOP, or else: */
    path_list names;
    int model_label[LABEL_VOID + 1]; /* for each of the folder's values; -1 if it names no class */
} labelled_set;

#define LABELLED_SPLIT_MEANING "Of a folder that has several. Default: val for VOC, and test for BOP."

/* `split` may be NULL. */
percept_status labelled_open(percept_job *job, const char *folder, const char *split,
                             const percept_segment_model *model, labelled_set *set);

/* For a caller that has its own list of a VOC folder's pictures. */
percept_status labelled_open_masks(percept_job *job, const char *folder, const percept_segment_model *model,
                                   labelled_set *set);
percept_status labelled_read_mask(percept_job *job, const labelled_set *set, const char *name,
                                  const percept_image *image, const uint8_t **truth);

percept_status labelled_read(percept_job *job, const labelled_set *set, size_t index, percept_image *image,
                             const uint8_t **truth);

#endif
