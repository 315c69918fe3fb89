/* A calibration target: a grid of AprilTags of the family 36h11, numbered from 0 row by row. Its frame has x to the
 * right and y down, from the middle of the grid. */
#ifndef SERVICE_CALIBRATION_TAG_TARGET_H
#define SERVICE_CALIBRATION_TAG_TARGET_H

#include "core/job.h"
#include "core/option.h"
#include "geometry/vector.h"

#include <percept/frame.h>

typedef struct {
    option_numbers grid; /* columns and rows */
    double tag_size;     /* metres across a tag's black square */
    double tag_gap;      /* between two, in tag sizes */
} tag_target;

enum { MAX_GRID_SIDE = 24, MAX_TAGS = MAX_GRID_SIDE * MAX_GRID_SIDE };

/* For the tag_target at an offset in some options, with the words of their names joined by `join`. */
// clang-format off
#define TAG_TARGET_ROWS(offset, join)                                                                                  \
    {"grid", OPTION_INTEGERS, (offset) + offsetof(tag_target, grid), "The tags across and down.", "6,4",               \
     "COLUMNS,ROWS", 1, MAX_GRID_SIDE, 2, .max_count = 2},                                                             \
    {"tag" join "size", OPTION_NUMBER, (offset) + offsetof(tag_target, tag_size),                                      \
     "Metres across a tag's black square.", "0.032", .min = 0.002, .max = 1},                                          \
    {"tag" join "gap", OPTION_NUMBER, (offset) + offsetof(tag_target, tag_gap), "Between two tags, in tag sizes.",     \
     "0.25", .min = 0.125, .max = 2}
// clang-format on

typedef struct {
    int id;
    double pixels[4][2]; /* of its corners, anticlockwise from the bottom left */
} seen_tag;

typedef struct {
    seen_tag *tags;
    int count; /* at most MAX_TAGS */
} tag_list;

typedef struct {
    vec3 on_target;
    vec3 ray; /* that shows it, with z = 1 */
} tag_corner;

static inline int tag_target_size(const tag_target *target)
{
    return (int)(target->grid.values[0] * target->grid.values[1]);
}

/* The list belongs to the job. */
percept_status tags_find(percept_job *job, const percept_image *image, tag_list *found);

/* How many of the tags are the target's. */
int tag_target_count_own(const tag_target *target, const tag_list *found);
/* Needs room for four a tag, and gives the count. */
int tag_target_corners(const tag_target *target, const percept_camera *camera, const tag_list *found,
                       tag_corner *corners);

/* At its true size. The text belongs to the job. */
percept_status tag_target_svg(percept_job *job, const tag_target *target, const char **svg);

#endif
