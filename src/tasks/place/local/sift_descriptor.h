/* A keypoint's orientation and descriptor. Positions and scales are in the pixels of a picture blurred to that scale.
 */
#ifndef TASKS_PLACE_LOCAL_SIFT_DESCRIPTOR_H
#define TASKS_PLACE_LOCAL_SIFT_DESCRIPTOR_H

#include "tasks/place/local/sift.h"

enum { SIFT_MAX_ANGLES = 2 };

/* The gradient's dominant directions, strongest first. Gives their number. */
int sift_orient(const grey_image *level, float u, float v, float scale, float angles[SIFT_MAX_ANGLES]);

void sift_describe(const grey_image *level, float u, float v, float scale, float angle, uint8_t packed[SIFT_BYTES]);

#endif
