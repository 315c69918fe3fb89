/* One depth picture as moving solids meet it: the measured points, and how far each ray was seen to be free. A pyramid
 * of bounding boxes over both lets a query pass over most of the picture. */
#ifndef SCENE_OBSTACLES_H
#define SCENE_OBSTACLES_H

#include "core/quad.h"
#include "geometry/rigid.h"
#include "scene/scene.h"

enum { OBSTACLE_TILE = 4, OBSTACLE_MAX_LEVELS = 16 }; /* the first level's tiles are this many pixels across */

/* Its points' box in the camera's frame, with low above high if it has none. low[3] is its least free_to. */
typedef struct {
    quad low, high;
} obstacle_tile;

typedef struct {
    obstacle_tile *tiles;
    int columns, rows;
} obstacle_level;

typedef struct {
    const percept_scene *scene;
    depth_view points; /* z is denoised, positive for every obstacle, and 0 where there is none */
    float *free_to;    /* for each pixel, along z */
    rigid camera;      /* in the frame of the queries; the identity until the caller sets it */
    double field_radius;
    obstacle_level levels[OBSTACLE_MAX_LEVELS]; /* each has half the columns of the last, down to one tile */
    int level_count;
    bool sees_carried; /* the caller found the moving solids in the picture, and cleared their points */
} obstacle_map;

enum {
    OBSTACLES_DROP_OUTLIERS = 1, /* a flying pixel with under two neighbours at its depth is taken for a hole */
    OBSTACLES_FILL_SPECKLES = 2, /* a hole too small to be a thin rod is free as far as the pixels round it */
};

/* Both steps, for a checked frame with depth. The map belongs to the job. */
percept_status obstacle_map_create(percept_job *job, const percept_frame *frame, unsigned flags, obstacle_map *map);

/* The steps apart, for a caller that clears points between them. */
percept_status obstacle_map_measure(percept_job *job, const percept_frame *frame, unsigned flags, obstacle_map *map);
percept_status obstacle_map_index(percept_job *job, obstacle_map *map);

/* The width of a pixel at a depth. */
static inline double obstacle_pixel_size(const obstacle_map *map, double z)
{
    return fabs(z) / MIN(map->points.camera.fx, map->points.camera.fy);
}

/* The standard deviation of a denoised point at a depth, along z. */
double obstacle_noise(const obstacle_map *map, double z);

#endif
