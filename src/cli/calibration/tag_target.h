/* A calibration target: a grid of AprilTags of the family 36h11, numbered from 0 row by row. Its frame has x to the
 * right and y down, from the middle of the grid. */
#ifndef CLI_CALIBRATION_TAG_TARGET_H
#define CLI_CALIBRATION_TAG_TARGET_H

#include "cli/cli.h"
#include "geometry/vector.h"

typedef struct {
    option_numbers grid; /* columns and rows */
    double tag_size;     /* metres across a tag's black square */
    double tag_gap;      /* between two, in tag sizes */
} tag_target;

#define TAG_TARGET_ROWS(offset)                                                                                        \
    {"grid",                                                                                                           \
     OPTION_INTEGERS,                                                                                                  \
     (offset) + offsetof(tag_target, grid),                                                                            \
     "The tags across and down.",                                                                                      \
     "6,4",                                                                                                            \
     "COLUMNS,ROWS",                                                                                                   \
     1,                                                                                                                \
     24,                                                                                                               \
     2,                                                                                                                \
     .max_count = 2},                                                                                                  \
        {"tag-size",                                                                                                   \
         OPTION_NUMBER,                                                                                                \
         (offset) + offsetof(tag_target, tag_size),                                                                    \
         "Metres across a tag's black square.",                                                                        \
         "0.032",                                                                                                      \
         .min = 0.002,                                                                                                 \
         .max = 1},                                                                                                    \
    {                                                                                                                  \
        "tag-gap", OPTION_NUMBER, (offset) + offsetof(tag_target, tag_gap), "Between two tags, in tag sizes.", "0.25", \
            .min = 0.125, .max = 2                                                                                     \
    }

typedef struct {
    vec3 on_target;
    vec3 ray; /* that shows it, with z = 1 */
} tag_corner;

/* The corners belong to the job. */
percept_status tag_target_find(percept_job *job, const tag_target *target, const percept_frame *frame,
                               tag_corner **corners, int *count);

#endif
