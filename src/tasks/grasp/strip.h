/* A strip as wide as a finger, laid across the target of an approach map. Bins run along the closing direction, and
 * rows across it. The outer rows lie beside the finger, and only steady the outline. Lengths are in metres. */
#ifndef TASKS_GRASP_STRIP_H
#define TASKS_GRASP_STRIP_H

#include "tasks/grasp/approach_map.h"

enum { STRIP_MAX_BINS = 200, STRIP_MAX_ROWS = 28, OUTER_ROWS = 2, STRIPS_AT_ONCE = 4 };

typedef struct {
    const approach_map *map;
    const percept_gripper *gripper;
    double cosine, sine;
    int rows;
    double asides[STRIP_MAX_ROWS]; /* of each row */
    int slot, reach;               /* the bins that a finger needs, and that the fingers open */
    double offsets[STRIPS_AT_ONCE];
    float lows[STRIPS_AT_ONCE], highs[STRIPS_AT_ONCE]; /* the target's ends along the strip at each of those */

    double start, offset;
    int bins;
    int32_t cells[STRIP_MAX_ROWS][STRIP_MAX_BINS]; /* indices in the map */
    float all[STRIP_MAX_BINS], own[STRIP_MAX_BINS], foreign[STRIP_MAX_BINS], shadow[STRIP_MAX_BINS]; /* the highest */
    float slots[STRIP_MAX_BINS]; /* the highest of `slot` bins, from this one on */
} strip;

/* One side of a grasp. Distances are outwards from the object's side. */
typedef struct {
    int edge;         /* the outermost bin that is held */
    double near, far; /* between which the finger's inner face may go */
    double hidden;    /* how far the target hides the fingertips' level */
    double gap;       /* where it does go */
} flank;

INLINE double strip_x(const strip *cut, double bin)
{
    return cut->start + bin * cut->map->cell;
}

/* From along and across the strip to the map's axes. */
INLINE vec3 strip_point(const strip *cut, double x, double y, double z)
{
    return (vec3){x * cut->cosine - y * cut->sine, x * cut->sine + y * cut->cosine, z};
}

INLINE const map_cell *strip_cell(const strip *cut, int row, int bin)
{
    return &cut->map->cells[cut->cells[row][bin]];
}

INLINE bool strip_is_on_pad(const strip *cut, int row)
{
    return row > OUTER_ROWS && row + 1 + OUTER_ROWS < cut->rows;
}

/* The offsets are from the centre of mass, in finger widths, or NAN. */
void strip_aim(strip *cut, const approach_map *map, double angle, const double offsets[STRIPS_AT_ONCE]);
/* Reads the map along one of the offsets. False if that misses the target. */
bool strip_trace(strip *cut, int index);

/* The lowest that a finger can get on one side of a bin. `way` is 1 or -1. */
double strip_lowest_slot(const strip *cut, int from, int way);
/* False if a finger finds no gap there with its tip at that level. The side's edge is set either way. */
bool strip_flank(const strip *cut, int from, int way, double tips, flank *side);

/* hold.c. From 0 to 1. */
double hold_quality(const strip *cut, const flank sides[2], double tips);

#endif
