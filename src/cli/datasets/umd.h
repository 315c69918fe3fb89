/* Folders in the layout of the UMD Part Affordance Dataset. */
#ifndef CLI_DATASETS_UMD_H
#define CLI_DATASETS_UMD_H

#include "cli/datasets/walk.h"
#include "image/labels.h"

#define UMD_FOCAL_ROW(offset)                                                                                          \
    {                                                                                                                  \
        "focal", OPTION_NUMBER, offset, "In pixels. The principal point is taken to be each frame's middle.", "570.3", \
            .min = 1, .max = 1e6                                                                                       \
    }

/* The stems that SPLIT.txt lists or, with no such lists in the folder or a split of "all", those of every label. */
percept_status umd_stems(percept_job *job, const char *folder, const char *split, path_list *stems);

/* The image is read if it is wanted and there is one. */
percept_status umd_read(percept_job *job, const char *stem, double focal, bool wants_image, percept_frame *frame,
                        label_picture *truth);

#endif
