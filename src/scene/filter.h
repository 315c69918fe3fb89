/* Undoes what alignment and resampling do to depth. */
#ifndef SCENE_FILTER_H
#define SCENE_FILTER_H

#include "scene/noise.h"

/* Depth that was aligned to a finer picture has a grid of holes. In such a frame, and in no other, this interpolates
 * across the short gaps whose two ends lie on one surface. The frame's own depth still shows what was measured. */
void filter_close_gaps(depth_view *view);

/* Negates the pixels that belong to no surface. If resampling has blended holes into their neighbours, it clears those
 * pixels, which were never measured. */
percept_status filter_flying_pixels(percept_job *job, const sensor_noise *noise, depth_view *view);

#endif
