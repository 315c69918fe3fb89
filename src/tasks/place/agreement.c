/* Inliers prove that two pictures share something, which may be one poster or one machine. For them to show one place,
 * the rest of their overlap must look the same as well. */
#include "tasks/place/search.h"

#include <math.h>

typedef struct {
    const view_matcher *grid; /* has just matched the keyframe */
    picture_extent query, keyframe;
    affine_map map;
} overlap;

static int cell_at(const view_matcher *grid, picture_extent extent, picture_point point)
{
    float shares[2];
    point_to_shares(extent, point, shares);
    if (!(shares[0] >= 0 && shares[0] < 1 && shares[1] >= 0 && shares[1] < 1))
        return -1;
    return (int)(shares[1] * (float)grid->rows) * grid->columns + (int)(shares[0] * (float)grid->columns);
}

/* A cell's best cosine near where the inliers put it, which leaves room for parallax. NaN outside the keyframe. */
static float best_cosine(const overlap *shared, int cell)
{
    const view_matcher *grid = shared->grid;
    int column = cell % grid->columns, row = cell / grid->columns;
    picture_point centre = point_from_shares(shared->query, ((float)column + 0.5F) / (float)grid->columns,
                                             ((float)row + 0.5F) / (float)grid->rows);
    int expected = cell_at(grid, shared->keyframe, affine_apply(&shared->map, centre));
    if (expected < 0)
        return NAN;
    int across = (int)lroundf(MAX_PARALLAX[0] * (float)grid->columns),
        down = (int)lroundf(MAX_PARALLAX[1] * (float)grid->rows);
    column = expected % grid->columns;
    row = expected / grid->columns;
    float best = -1;
    for (int v = MAX(row - down, 0); v <= MIN(row + down, grid->rows - 1); v++) {
        for (int u = MAX(column - across, 0); u <= MIN(column + across, grid->columns - 1); u++)
            best = fmaxf(best, matcher_cosine(grid, cell, v * grid->columns + u));
    }
    return best;
}

percept_status search_check_overlap(place_search *search, const ranked_keyframe *candidate, picture_extent keyframe,
                                    percept_place_verdict *verdict)
{
    view_matcher *grid = &search->matchers[search->view_count - 1];
    const percept_image *image = &search->options->frame->image;
    const match_list *inliers = &candidate->inliers;
    overlap shared = {grid, extent_of(image->width, image->height), keyframe, matches_fit_affine(inliers)};
    TRY(search_match(search, grid, candidate->hit.keyframe.id, &(match_result){0}));
    bool has_inlier[VOCABULARY_MAX_CELLS] = {0};
    float typical = 0; /* a good copy of a poster raises the bar for the room around it */
    for (int i = 0; i < inliers->count; i++) {
        int cell = cell_at(grid, shared.query, inliers->items[i].query);
        if (cell >= 0) {
            has_inlier[cell] = true;
            typical += fmaxf(best_cosine(&shared, cell), 0) / (float)inliers->count;
        }
    }
    int usable = 0, expected = 0, agreeing = 0;
    for (int cell = 0; cell < grid->columns * grid->rows; cell++) {
        if (!grid->is_evidence[cell])
            continue;
        float cosine = best_cosine(&shared, cell);
        usable++;
        expected += has_inlier[cell] || !isnan(cosine);
        agreeing += has_inlier[cell] || cosine >= MAX(MIN_AGREEING_COSINE, AGREEING_SHARE * typical);
    }
    bool agrees = (float)agreeing >= MIN_AGREEMENT * (float)expected && (float)expected >= MIN_OVERLAP * (float)usable;
    *verdict = agrees ? PERCEPT_PLACE_MATCHED : PERCEPT_PLACE_LOCAL;
    return PERCEPT_OK;
}
