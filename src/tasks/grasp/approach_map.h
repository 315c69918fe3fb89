/* A target and its surroundings as an approaching gripper meets them: a height map along the approach. It only proposes
 * grasps. The sweep decides whether they are free. */
#ifndef TASKS_GRASP_APPROACH_MAP_H
#define TASKS_GRASP_APPROACH_MAP_H

#include "core/quad.h"
#include "tasks/grasp/planner.h"

enum { MAP_CELLS = 160, COARSE_FACTOR = 4, COARSE_CELLS = MAP_CELLS / COARSE_FACTOR, MAP_POINTS = 90000 };

typedef enum {
    CELL_FOREIGN, /* another object, the floor, a wall, or what they hide */
    CELL_FRINGE,  /* the edge that a sensor adds to the target */
    CELL_OWN,
    CELL_SHADOW, /* what the target hides */
} cell_kind;

typedef struct {
    float x[MAP_POINTS], y[MAP_POINTS], z[MAP_POINTS]; /* from the target's centre, along the camera's axes */
    uint16_t kinds[MAP_POINTS]; /* not bytes, whose writing could change anything, for all that a compiler knows */
    int count;
} map_points;

/* Heights are -INFINITY where there is nothing. */
typedef union {
    struct {
        float top;          /* of all but the target's shadow */
        float own, foreign; /* the same, if it is of that kind */
        float shadow;
    };
    quad heights;
} map_cell;

typedef struct {
    const grasp_planner *planner;
    const grasp_target *target;
    map_points points;
    double cell;
    double floor_noise; /* lower points are left out, since the floor's plane is steadier */
    double extrusion;   /* unless 0, the least height of the target's points over the floor */
    double noise, blur; /* of the target's heights, and the width by which the sensor rounds its edges */

    rigid axes; /* at the target's centre; z points against the approach */
    map_cell cells[MAP_CELLS * MAP_CELLS];
    float coarse[COARSE_CELLS][COARSE_CELLS];
    float own_x[MAP_CELLS * MAP_CELLS + 4],
        own_y[MAP_CELLS * MAP_CELLS + 4]; /* of the target's cells, and a quad of NAN */
    int own_count;
} approach_map;

/* Each of `count` maps serves many targets in turn. */
percept_status approach_maps_create(const grasp_planner *planner, int count, approach_map **maps);
/* Its x is then across the target's longest axis. */
void approach_map_draw(approach_map *map, const grasp_target *target, vec3 approach);

/* antipodal.c. Offers the best grasps for two fingers along the map's approach. */
percept_status antipodal_search(grasp_planner *planner, grasp_target *target, const approach_map *map, int quota);

#endif
