/* Keypoints and their descriptors: Lowe's SIFT, with Arandjelovic and Zisserman's square root. */
#ifndef TASKS_PLACE_LOCAL_SIFT_H
#define TASKS_PLACE_LOCAL_SIFT_H

#include "tasks/place/local/grey.h"
#include "tasks/place/local/matches.h"

enum { SIFT_DIMENSIONS = 128, SIFT_BYTES = SIFT_DIMENSIONS / 2, SIFT_MAX_KEYPOINTS = 2048 };

typedef struct {
    float u, v;  /* shares of the picture's width and height, from its outer corner */
    float scale; /* the blob's deviation, as a share of the picture's longer side */
    float angle; /* radians, from u towards v */
} keypoint;

/* Stored maps depend on the descriptors: two components to a byte, the first in its low half. */
typedef struct {
    keypoint *points;
    uint8_t (*descriptors)[SIFT_BYTES];
    int count;
    picture_extent extent;
} keypoint_set;

/* Where features may lie, by shares of the width and the height. */
typedef struct {
    bool (*allows)(const void *context, float u, float v);
    const void *context;
} feature_filter;

typedef struct {
    int side, count;       /* the working picture's longer side; the most to give */
    feature_filter filter; /* all zero for everywhere */
} sift_request;

/* The strongest keypoints of each part of the picture. They belong to the job. */
percept_status sift_extract(percept_job *job, const nn_kernels *kernels, const percept_image *image,
                            const sift_request *request, keypoint_set *found);

/* The same from a picture that is at its working size already. */
percept_status sift_detect(percept_job *job, const nn_kernels *kernels, const grey_image *grey,
                           const sift_request *request, keypoint_set *found);

/* As rows of unit length, so that their products are cosines. */
void sift_unpack(uint8_t (*descriptors)[SIFT_BYTES], int count, float (*rows)[SIFT_DIMENSIONS]);

/* The descriptor that the keypoint would have in a mirror. */
void sift_mirror(const uint8_t descriptor[SIFT_BYTES], uint8_t mirrored[SIFT_BYTES]);

#endif
