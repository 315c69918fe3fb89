/* A box round the stroke is halved until each piece is clear of the solid, or lies in front of all that some view
 * measured behind it. A piece that is neither when it is about a pixel wide is unseen. */
#include "scene/stroke.h"

#include "scene/sweep_tuning.h"

enum { MAX_WAITING = 64, BOXES_PER_CHECK = 4096 };

/* A box as one view sees it. */
typedef struct {
    const obstacle_map *map;
    int left, top, right, bottom; /* its pixels, inclusive */
    float far;                    /* its greatest z */
    bool is_in_view;              /* all of it */
    bool ignores_unmeasured, ignores_hidden;
    const uint16_t *labels;
    uint16_t target;
} footprint;

/* From bounds on the plane z = 1 to bounds in pixels. A lens bends a side most at its ends or where it crosses an
 * axis. */
static bool to_pixels(const obstacle_map *map, double low[2], double high[2])
{
    const percept_camera *camera = &map->points.camera;
    const double x[] = {low[0], CLAMP(0, low[0], high[0]), high[0]}, y[] = {low[1], CLAMP(0, low[1], high[1]), high[1]};
    if (!map->points.rays) {
        low[0] = camera->fx * x[0] + camera->cx;
        low[1] = camera->fy * y[0] + camera->cy;
        high[0] = camera->fx * x[2] + camera->cx;
        high[1] = camera->fy * y[2] + camera->cy;
        return true;
    }
    if (hypot(MAX(-x[0], x[2]), MAX(-y[0], y[2])) > map->field_radius)
        return false;
    low[0] = low[1] = INFINITY;
    high[0] = high[1] = -INFINITY;
    for (int i = 0; i < 9; i++) {
        double pixel[2];
        percept_camera_project(camera, (vec3){x[i % 3], y[i / 3], 1}, &pixel[0], &pixel[1]);
        for (int k = 0; k < 2; k++) {
            low[k] = MIN(low[k], pixel[k]);
            high[k] = MAX(high[k], pixel[k]);
        }
    }
    return true;
}

static footprint project(const obstacle_map *map, const oriented_box *placed)
{
    const rigid *camera = &map->camera;
    const int width = map->points.width, height = map->points.height;
    vec3 centre = rigid_rotate_back(camera, vec3_subtract(placed->centre, camera->origin)), axes[3];
    for (int axis = 0; axis < 3; axis++)
        axes[axis] = rigid_rotate_back(camera, placed->axes[axis]);
    double depth = fabs(axes[0].z) + fabs(axes[1].z) + fabs(axes[2].z);
    footprint seen = {map, 0, 0, width - 1, height - 1, .far = (float)(centre.z + depth)};
    if (centre.z - depth < 1e-6)
        return seen;
    double low[] = {INFINITY, INFINITY}, high[] = {-INFINITY, -INFINITY};
    for (int i = 0; i < 8; i++) {
        vec3 way = cuboid_corner((vec3){1, 1, 1}, i);
        vec3 corner = vec3_step(vec3_step(vec3_step(centre, way.x, axes[0]), way.y, axes[1]), way.z, axes[2]);
        const double inverse = 1 / corner.z, flat[] = {corner.x * inverse, corner.y * inverse};
        for (int k = 0; k < 2; k++) {
            low[k] = MIN(low[k], flat[k]);
            high[k] = MAX(high[k], flat[k]);
        }
    }
    if (hypot(CLAMP(0, low[0], high[0]), CLAMP(0, low[1], high[1])) > map->field_radius)
        seen.right = -1;
    if (seen.right < 0 || !to_pixels(map, low, high))
        return seen;
    seen.is_in_view = low[0] >= -0.5 && low[1] >= -0.5 && high[0] < width - 0.5 && high[1] < height - 0.5;
    seen.left = (int)CLAMP(low[0] + 0.5, 0, width);
    seen.top = (int)CLAMP(low[1] + 0.5, 0, height);
    seen.right = (int)CLAMP(high[0] + 1.5, 0, width) - 1;
    seen.bottom = (int)CLAMP(high[1] + 1.5, 0, height) - 1;
    return seen;
}

static sweep_blocker pixel_blocker(const footprint *seen, size_t at)
{
    const obstacle_map *map = seen->map;
    if (map->free_to[at] >= seen->far)
        return SWEEP_FREE;
    if (map->points.z[at] > 0)
        return seen->ignores_hidden || (seen->labels && seen->labels[at] == seen->target) ? SWEEP_FREE : SWEEP_HIDDEN;
    if (seen->ignores_unmeasured)
        return SWEEP_FREE;
    return map->free_to[at] > 0 && map->scene->view.z[at] != 0 ? SWEEP_HIDDEN : SWEEP_UNMEASURED;
}

static sweep_blocker scan_pixels(const footprint *seen, int column, int row)
{
    int left = column * OBSTACLE_TILE, top = row * OBSTACLE_TILE;
    for (int v = MAX(top, seen->top); v <= MIN(top + OBSTACLE_TILE - 1, seen->bottom); v++) {
        for (int u = MAX(left, seen->left); u <= MIN(left + OBSTACLE_TILE - 1, seen->right); u++) {
            sweep_blocker blocker = pixel_blocker(seen, (size_t)v * seen->map->points.width + u);
            if (blocker != SWEEP_FREE)
                return blocker;
        }
    }
    return SWEEP_FREE;
}

/* Starts from the level at which the footprint meets at most 2x2 tiles. */
static sweep_blocker scan(const footprint *seen)
{
    if (!seen->is_in_view && !seen->ignores_unmeasured)
        return SWEEP_OUT_OF_VIEW;
    if (seen->left > seen->right || seen->top > seen->bottom)
        return SWEEP_FREE;
    const int left = seen->left / OBSTACLE_TILE, right = seen->right / OBSTACLE_TILE, top = seen->top / OBSTACLE_TILE,
              bottom = seen->bottom / OBSTACLE_TILE;
    struct block {
        int level, column, row;
    } waiting[MAX_WAITING];
    int first = 0;
    while ((right >> first) - (left >> first) > 1 || (bottom >> first) - (top >> first) > 1)
        first++;
    waiting[0] = (struct block){first, left >> first, top >> first};
    for (int count = 1; count > 0;) {
        struct block at = waiting[--count];
        const obstacle_level *level = &seen->map->levels[at.level];
        for (int row = MAX(at.row, top >> at.level); row <= MIN(at.row + 1, bottom >> at.level); row++) {
            for (int column = MAX(at.column, left >> at.level); column <= MIN(at.column + 1, right >> at.level);
                 column++) {
                if (level->tiles[(size_t)row * level->columns + column].low[seen->ignores_unmeasured ? 2 : 3] >=
                    seen->far)
                    continue;
                sweep_blocker blocker = at.level == 0 ? scan_pixels(seen, column, row) : SWEEP_FREE;
                if (blocker != SWEEP_FREE)
                    return blocker;
                if (at.level > 0)
                    waiting[count++] = (struct block){at.level - 1, 2 * column, 2 * row};
            }
        }
    }
    return SWEEP_FREE;
}

/* Whether all of a box is within the margin of one solid at the start. */
static bool is_at_start(const sweep_rules *rules, const oriented_box *box, bool is_leaf, uint32_t *hint)
{
    for (const solid *shape = rules->start; shape < rules->start + rules->start_count; shape++) {
        rigid inverse = rigid_inverse(&shape->pose);
        oriented_box own = box_transform(&inverse, box);
        bool is_within = true;
        *hint = shape->tree ? MIN(*hint, shape->tree->mesh.triangle_count - 1) : *hint;
        if (is_leaf || shape->kind == PERCEPT_MESH)
            is_within = solid_is_near(shape, own.centre, rules->start_margin - (is_leaf ? 0 : box_radius(box)), hint);
        for (int i = 0; i < 8 && is_within && !is_leaf && shape->kind != PERCEPT_MESH; i++) {
            rigid axes = {own.axes[0], own.axes[1], own.axes[2], own.centre};
            is_within =
                solid_is_near(shape, rigid_apply(&axes, cuboid_corner((vec3){1, 1, 1}, i)), rules->start_margin, hint);
        }
        if (is_within)
            return true;
    }
    return false;
}

/* The most telling reason among the views, or SWEEP_FREE if one sees through the box. `leaf` gets the radius below
 * which no view can tell more, and `is_excusable` whether only the carried solids could be in the way. */
static sweep_blocker look(const sweep_scene *scene, const sweep_rules *rules, const oriented_box *box, double *leaf,
                          bool *is_excusable)
{
    sweep_blocker blocker = SWEEP_OUT_OF_VIEW;
    for (int i = 0; i < scene->view_count; i++) {
        footprint seen = project(&scene->views[i], box);
        seen.ignores_unmeasured = rules->ignores_unmeasured;
        seen.ignores_hidden = rules->ignores_hidden;
        seen.labels = i == 0 ? rules->labels : NULL;
        seen.target = rules->target;
        sweep_blocker own = scan(&seen);
        if (own == SWEEP_FREE)
            return own;
        blocker = MIN(blocker, own);
        if (own != SWEEP_OUT_OF_VIEW)
            *leaf = MIN(*leaf, MAX(obstacle_pixel_size(seen.map, seen.far), MIN_UNSEEN_RADIUS));
        seen.ignores_unmeasured = true;
        *is_excusable = *is_excusable || (seen.map->sees_carried && scan(&seen) == SWEEP_FREE);
    }
    return blocker;
}

/* Along the solid's axes at the start. */
static oriented_box stroke_bounds(const stroke *moving, double margin)
{
    rigid placed = rigid_inverse(&moving->start), last = rigid_inverse(&moving->end);
    rigid motion = rigid_compose(&moving->start, &last);
    vec3 high = moving->shape->half, low = vec3_scale(high, -1);
    cuboid_extend_bounds(&motion, moving->shape->half, &low, &high);
    vec3 half = vec3_scale(vec3_subtract(high, low), 0.5);
    placed.origin = rigid_apply(&placed, vec3_step(low, 1, half));
    return box_of_cuboid(&placed, vec3_step(half, MAX(margin, 0), (vec3){1, 1, 1}));
}

sweep_hit find_unseen(const sweep_scene *scene, const sweep_rules *rules, stroke *moving)
{
    oriented_box waiting[MAX_WAITING];
    uint32_t start_hint = 0;
    waiting[0] = stroke_bounds(moving, rules->margin);
    for (int count = 1, visits = 1; count > 0; visits++) {
        const oriented_box box = waiting[--count];
        double leaf = MAX_UNSEEN_RADIUS, radius = box_radius(&box);
        bool is_excusable = false;
        sweep_blocker blocker = look(scene, rules, &box, &leaf, &is_excusable);
        if (blocker == SWEEP_FREE)
            continue;
        /* A leaf is unseen if any of it is, which adds its radius to the margin. */
        double margin = rules->margin - leaf;
        bool is_leaf = radius <= leaf || count + 2 > MAX_WAITING;
        if (moving->shape->kind == PERCEPT_MESH) /* whose depth is dear, and is not needed here */
            margin = MAX(margin, SWEEP_TOLERANCE);
        if (is_excusable && is_at_start(rules, &box, is_leaf, &start_hint))
            continue;
        if (margin <= (is_leaf ? stroke_point_distance(moving, box.centre, margin, margin)
                               : stroke_box_distance(moving, &box, margin)))
            continue;
        if (is_leaf || (scene->job && visits % BOXES_PER_CHECK == 0 && job_check(scene->job) != PERCEPT_OK))
            return (sweep_hit){blocker, .point = box.centre, NAN};
        box_split(&box, waiting + count);
        count += 2;
    }
    return (sweep_hit){.blocker = SWEEP_FREE};
}
