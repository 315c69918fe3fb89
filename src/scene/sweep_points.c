/* The nearest measured point or wall, by branch and bound, nearest branch first. */
#include "scene/stroke.h"

#include "scene/sweep_tuning.h"

enum { MESH_COST = 10, MAX_WAITING = 64 }; /* a mesh's query against a cuboid's; more than any tree here is deep */

/* What a branch has to promise to be worth a visit. */
static double threshold(const obstacle_search *search)
{
    double best = search->nearest.distance;
    if (search->nearest.blocker == SWEEP_FREE)
        return best;
    if (search->wants_any || search->overlap_visits <= 0)
        return -INFINITY;
    return best - SWEEP_TOLERANCE - (best > 0 ? DISTANCE_TOLERANCE_SHARE : -DEPTH_TOLERANCE_SHARE) * best;
}

static void charge(obstacle_search *search, const stroke *moving)
{
    if (search->nearest.blocker != SWEEP_FREE && search->nearest.distance < 0)
        search->overlap_visits -= moving->shape->kind == PERCEPT_MESH ? MESH_COST : 1;
}

/* A ball, or with no radius a point. */
static bool offer(obstacle_search *search, stroke *moving, vec3 point, double radius, sweep_blocker blocker)
{
    double best = search->nearest.distance;
    double limit = best + radius, own = stroke_point_distance(moving, point, search->wants_any ? limit : -1, limit);
    charge(search, moving);
    if (own < limit)
        search->nearest = (sweep_hit){blocker, .point = point, own - radius};
    return own < limit;
}

typedef struct {
    int level, column, row;
    double bound;
} tile_branch;

static void search_pixels(obstacle_search *search, stroke *moving, const obstacle_map *map, const uint16_t *labels,
                          const tile_branch *tile)
{
    const depth_view *points = &map->points;
    int left = tile->column * OBSTACLE_TILE, top = tile->row * OBSTACLE_TILE;
    for (int v = top; v < MIN(top + OBSTACLE_TILE, points->height); v++) {
        for (int u = left; u < MIN(left + OBSTACLE_TILE, points->width) && tile->bound < threshold(search); u++) {
            size_t at = (size_t)v * points->width + u;
            if (points->z[at] > 0 && !(labels && labels[at] == search->rules->target) &&
                offer(search, moving, view_point(points, u, v), 0, SWEEP_POINT))
                search->nearest.point = rigid_apply(&map->camera, search->nearest.point);
        }
    }
}

static double tile_distance(obstacle_search *search, stroke *moving, const obstacle_map *map, const tile_branch *at)
{
    const obstacle_level *level = &map->levels[at->level];
    if (at->column >= level->columns || at->row >= level->rows)
        return INFINITY;
    const obstacle_tile *tile = &level->tiles[(size_t)at->row * level->columns + at->column];
    if (tile->low[2] > tile->high[2])
        return INFINITY;
    quad centre = (tile->low + tile->high) / 2, half = tile->high - centre;
    oriented_box box = {{centre[0], centre[1], centre[2]}, {{.x = half[0]}, {.y = half[1]}, {.z = half[2]}}};
    charge(search, moving);
    return stroke_box_distance(moving, &box, threshold(search));
}

void search_points(obstacle_search *search, stroke *moving, const obstacle_map *map, bool is_labelled)
{
    const uint16_t *labels = is_labelled && search->rules->ignores_target ? search->rules->labels : NULL;
    tile_branch waiting[MAX_WAITING] = {{map->level_count - 1, .bound = -INFINITY}};
    for (int count = 1; count > 0;) {
        tile_branch tile = waiting[--count];
        if (!(tile.bound < threshold(search)))
            continue;
        if (tile.level == 0) {
            search_pixels(search, moving, map, labels, &tile);
            count = search->is_greedy ? 0 : count;
            continue;
        }
        for (int i = 0, first = count; i < 4; i++) {
            tile_branch child = {tile.level - 1, 2 * tile.column + i % 2, .row = 2 * tile.row + i / 2};
            if (!((child.bound = tile_distance(search, moving, map, &child)) < threshold(search)))
                continue;
            int place = count++;
            for (; place > first && waiting[place - 1].bound < child.bound; place--)
                waiting[place] = waiting[place - 1];
            waiting[place] = child;
        }
    }
}

void search_wall(obstacle_search *search, stroke *moving, const solid *wall)
{
    struct {
        oriented_box box;
        double bound;
    } waiting[MAX_WAITING];
    waiting[0].box = box_of_cuboid(&wall->pose, wall->half);
    waiting[0].bound = stroke_box_distance(moving, &waiting[0].box, threshold(search));
    for (int count = 1; count > 0;) {
        oriented_box box = waiting[--count].box, halves[2];
        if (!(waiting[count].bound < threshold(search)))
            continue;
        if (box_radius(&box) < SWEEP_TOLERANCE / 2 || count + 2 > MAX_WAITING) {
            offer(search, moving, box.centre, box_radius(&box), SWEEP_WALL);
            count = search->is_greedy ? 0 : count;
            continue;
        }
        box_split(&box, halves);
        double limit = threshold(search);
        const double bounds[] = {stroke_box_distance(moving, &halves[0], limit),
                                 stroke_box_distance(moving, &halves[1], limit)};
        charge(search, moving);
        for (int i = 0; i < 2; i++, count++) {
            int side = i ^ (bounds[0] < bounds[1]);
            waiting[count].box = halves[side];
            waiting[count].bound = bounds[side];
        }
    }
}
