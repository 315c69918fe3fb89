/* Matches between local features of a query and of a keyframe, and the filters that their geometry allows. */
#ifndef TASKS_PLACE_LOCAL_MATCHES_H
#define TASKS_PLACE_LOCAL_MATCHES_H

#include "core/job.h"

#include <complex.h>

/* Positions are u + iv from a picture's middle, in shares of its longer side, so that a product scales and rotates. */
typedef float complex picture_point;

typedef struct {
    float width, height; /* in those shares */
} picture_extent;

static inline picture_extent extent_of(int width, int height)
{
    return (picture_extent){(float)width / (float)MAX(width, height), (float)height / (float)MAX(width, height)};
}

/* From shares of the width and the height, and back. */
static inline picture_point point_from_shares(picture_extent extent, float u, float v)
{
    return (u - 0.5F) * extent.width + (v - 0.5F) * extent.height * I;
}

static inline void point_to_shares(picture_extent extent, picture_point point, float shares[2])
{
    shares[0] = crealf(point) / extent.width + 0.5F;
    shares[1] = cimagf(point) / extent.height + 0.5F;
}

static inline float squared_length(picture_point z)
{
    return crealf(z) * crealf(z) + cimagf(z) * cimagf(z);
}

typedef struct {
    picture_point query, keyframe;
    float complex similarity; /* the scale and rotation from the query to the keyframe, around this match */
    int query_feature, keyframe_feature;
    /* It fits clearly better than the feature's mirror image fits anywhere. Any corridor fits another's lamps and floor
     * edges, and it fits them as well in a mirror. */
    bool is_distinctive;
    bool is_kept; /* for matches_compact */
} local_match;

typedef struct {
    local_match *items;
    int count;
} match_list;

/* Lowe's test, on the cosines between unit descriptors. */
static inline bool is_nearer(float cosine, float other_cosine, float ratio)
{
    return 1 - cosine < ratio * ratio * (1 - other_cosine) && other_cosine < 0.9999F;
}

void matches_compact(match_list *matches);

/* Marks as kept those whose neighbours move as their own similarity foretells. Chance matches seldom have such
 * neighbours. */
void matches_mark_coherent(const match_list *matches);

/* Keeps those that agree on one motion of the camera. */
percept_status matches_keep_epipolar(percept_job *job, match_list *matches);

/* keyframe = linear * query + shear * conj(query) + offset */
typedef struct {
    float complex linear, shear, offset;
} affine_map;

/* By least squares, drawn a little towards the matches' own similarities, so that one match is enough. */
affine_map matches_fit_affine(const match_list *matches);

static inline picture_point affine_apply(const affine_map *map, picture_point query)
{
    return map->linear * query + map->shear * conjf(query) + map->offset;
}

/* The number that are distinctive, with those at one spot counted once. */
int matches_count_evidence(const match_list *matches);

#endif
