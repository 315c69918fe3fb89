#include "tasks/grasp/approach_map.h"

#include "core/vectorised.h"

enum { DRAWN_AT_ONCE = 256, MAX_WINDOW_SAMPLES = 24000 };
static const double CELLS_PER_OPENING = 44;

percept_status approach_maps_create(const grasp_planner *planner, int count, approach_map **maps)
{
    if (!(*maps = job_alloc(planner->job, count, sizeof **maps)))
        return job_failure(planner->job);
    for (approach_map *map = *maps; map < *maps + count; map++) {
        map->planner = planner;
        map->target = NULL;
    }
    return PERCEPT_OK;
}

static void add_point(approach_map *map, vec3 point, cell_kind kind)
{
    point = vec3_subtract(point, map->target->centre);
    map_points *points = &map->points;
    if (points->count == MAP_POINTS)
        return;
    int i = points->count++;
    points->x[i] = (float)point.x;
    points->y[i] = (float)point.y;
    points->z[i] = (float)point.z;
    points->kinds[i] = (uint16_t)kind;
}

/* Hidden space is bounded by the rays past each occluding edge. */
static void add_pixel(approach_map *map, int u, int v, int step, double reach)
{
    const grasp_planner *planner = map->planner;
    const depth_view *view = &planner->obstacles.points;
    size_t at = (size_t)v * view->width + u;
    const float *z = planner->obstacles.free_to + at;
    if (*z <= 0)
        return;
    vec3 ray = view_ray(view, u, v), point = vec3_scale(ray, *z);
    int number = map->target->number;
    cell_kind kind = planner->instances.numbers[at] == number ? CELL_OWN
                     : planner->owners[at] == number          ? CELL_FRINGE
                                                              : CELL_FOREIGN;
    if (kind == CELL_FRINGE && container_is_wall(planner->bin, point, 0))
        kind = CELL_FOREIGN;
    if (kind != CELL_OWN && fabs(height_above(&map->target->floor.plane, point)) < map->floor_noise)
        return;
    const plane *floor = &map->target->floor.plane;
    if (kind == CELL_OWN && map->extrusion > 0 && height_above(floor, point) < map->extrusion)
        point = vec3_scale(ray, (map->extrusion - floor->offset) / vec3_dot(floor->normal, ray));
    if (view->z[at] > 0 && (kind == CELL_FOREIGN || !map->target->surface))
        add_point(map, point, kind);
    ptrdiff_t row = (ptrdiff_t)step * view->width;
    double farthest = MAX(MAX(z[-step], z[step]), MAX(z[-row], z[row]));
    double first = MAX(*z + 2 * map->cell, map->target->centre.z - reach);
    double length = MIN(farthest, map->target->centre.z + reach) - first;
    int count = length < 2 * map->cell ? 0 : (int)(length / (2 * map->cell));
    for (int i = 0; i < count; i++)
        add_point(map, vec3_scale(ray, first + 2 * i * map->cell), kind == CELL_FOREIGN ? CELL_FOREIGN : CELL_SHADOW);
}

static void gather(approach_map *map, const grasp_target *target)
{
    const depth_view *view = &map->planner->obstacles.points;
    const percept_gripper *gripper = map->planner->gripper;
    const percept_box box = target->box;
    double pixel = obstacle_pixel_size(&map->planner->obstacles, target->centre.z);
    double reach = gripper->max_opening / 2 + gripper->finger_thickness,
           cell = gripper->max_opening / CELLS_PER_OPENING;
    int margin = (int)MIN(reach / pixel, 1e5), step = (int)CLAMP(cell / pixel + 0.5, 1, 1000);
    int left = MAX(box.u - margin, 0), right = MIN(box.u + box.width + margin, view->width);
    int top = MAX(box.v - margin, 0), bottom = MIN(box.v + box.height + margin, view->height);
    while ((right - left) / step * ((bottom - top) / step) > MAX_WINDOW_SAMPLES)
        step++;
    map->target = target;
    map->cell = MAX(cell, step * pixel);
    map->floor_noise = target->floor.kind == SUPPORT_SEEN ? FLOOR_DEVIATIONS * support_noise(&target->floor) : 0;
    /* Stereo smears a low thing into a mound, and only its outline says where its sides are. */
    bool is_smeared = !target->surface && map->planner->frame->image.rgb &&
                      target->height < SMEARED_RIPPLES * map->planner->scene->noise.ripple &&
                      vec3_dot(target->floor.plane.normal, vec3_unit(target->centre)) < -FRONTAL;
    map->extrusion = is_smeared ? EXTRUDED_SHARE * target->height : 0;
    map->noise = target->surface ? 0 : obstacle_noise(&map->planner->obstacles, target->centre.z);
    map->blur = target->surface ? 0 : (map->planner->scene->noise.edge_width - 1) * target->centre.z / view->camera.fx;
    map->points.count = 0;
    for (int i = 0; target->surface && i < MIN(target->surface->cloud.count, MAP_POINTS / 2); i++)
        add_point(map, rigid_apply(&target->surface_pose, target->surface->cloud.surfels[i].point), CELL_OWN);
    for (int v = MAX(top, step); v < MIN(bottom, view->height - step); v += step) {
        for (int u = MAX(left, step); u < MIN(right, view->width - step); u += step)
            add_pixel(map, u, v, step, 1.5 * gripper->finger_length);
    }
}

static rigid align_to_target(const approach_map *map, vec3 approach)
{
    rigid any = rigid_along(vec3_scale(approach, -1), map->target->centre);
    double x = 0, y = 0, xx = 0, xy = 0, yy = 0, count = 1e-9;
    const map_points *points = &map->points;
    for (int i = 0; i < points->count; i++) {
        if (points->kinds[i] != CELL_OWN)
            continue;
        vec3 from_centre = {points->x[i], points->y[i], points->z[i]};
        double a = vec3_dot(from_centre, any.y), b = vec3_dot(from_centre, any.z);
        x += a, y += b, xx += a * a, xy += a * b, yy += b * b, count++;
    }
    double angle = atan2(2 * (xy - x * y / count), xx - x * x / count - yy + y * y / count) / 2;
    vec3 longest = vec3_step(vec3_scale(any.y, cos(angle)), sin(angle), any.z);
    return (rigid){vec3_cross(longest, any.x), longest, any.x, any.origin};
}

/* The floor goes on where it is hidden. */
VECTORISED static void draw_floor(approach_map *map)
{
    const support_plane *floor = &map->target->floor;
    vec3 normal = rigid_rotate_back(&map->axes, floor->plane.normal);
    bool is_ahead = floor->kind == SUPPORT_SEEN && normal.z > 0.2;
    double middle = -height_above(&floor->plane, map->axes.origin) / normal.z,
           first = (0.5 - MAP_CELLS / 2.0) * map->cell;
    float slope = is_ahead ? (float)(-normal.x / normal.z * map->cell) : 0;
    for (int y = 0; y < MAP_CELLS; y++) {
        float start =
            is_ahead ? (float)(middle - (normal.x * first + normal.y * (first + y * map->cell)) / normal.z) : -INFINITY;
        const map_cell left = {{start, -INFINITY, start, -INFINITY}};
        quad steps[] = {quad_of(0), quad_of(1), quad_of(2), quad_of(3)};
        for (int x = 0; x < MAP_CELLS; x += 4) {
            for (int i = 0; i < 4; steps[i++] += 4)
                map->cells[y * MAP_CELLS + x + i].heights = left.heights + slope * steps[i];
        }
    }
}

/* Columns and rows count cells from the map's corner. The cell is -1 outside the map. */
typedef struct {
    float columns[DRAWN_AT_ONCE], rows[DRAWN_AT_ONCE], heights[DRAWN_AT_ONCE];
    int cells[DRAWN_AT_ONCE], coarse[DRAWN_AT_ONCE];
} projected_points;

INLINE float project(vec3 axis, float x, float y, float z)
{
    return (float)axis.x * x + (float)axis.y * y + (float)axis.z * z;
}

VECTORISED static void project_points(const approach_map *map, int first, int count, projected_points *restrict out)
{
    const vec3 across = vec3_scale(map->axes.x, 1 / map->cell), along = vec3_scale(map->axes.y, 1 / map->cell);
    const float *x = map->points.x + first, *y = map->points.y + first, *z = map->points.z + first;
    for (int i = 0; i < count; i++) {
        float column = out->columns[i] = project(across, x[i], y[i], z[i]) + MAP_CELLS / 2.0F;
        float row = out->rows[i] = project(along, x[i], y[i], z[i]) + MAP_CELLS / 2.0F;
        int is_inside = (column >= 0) & (row >= 0) & (column < MAP_CELLS) & (row < MAP_CELLS);
        out->heights[i] = project(map->axes.z, x[i], y[i], z[i]);
        int across_at = (int)(is_inside ? column : 0), along_at = (int)(is_inside ? row : 0);
        out->cells[i] = is_inside ? along_at * MAP_CELLS + across_at : -1;
        out->coarse[i] = along_at / COARSE_FACTOR * COARSE_CELLS + across_at / COARSE_FACTOR;
    }
}

/* Whether a point is the highest of its cell is a toss-up, so that takes no branch. */
static void draw_point(approach_map *map, const projected_points *points, int i, cell_kind kind)
{
    static const quad_bits heights_of[] = {[CELL_FOREIGN] = {-1, 0, -1}, [CELL_FRINGE] = {-1}, [CELL_OWN] = {-1, -1}};
    map_cell *cell = &map->cells[points->cells[i]], before = *cell;
    const quad height = quad_of(points->heights[i]), none = quad_of(-INFINITY);
    if (kind == CELL_SHADOW) {
        cell->heights = quad_max(before.heights, quad_select((quad_bits){0, 0, 0, -1}, height, none));
        return;
    }
    const quad_bits is_higher = height > before.top;
    cell->heights =
        quad_select(is_higher & (quad_bits){-1, -1, -1}, quad_select(heights_of[kind], height, none), before.heights);
    float *coarse = (float *)map->coarse + points->coarse[i], shown = quad_select(is_higher, height, none)[0];
    *coarse = MAX(*coarse, shown);
    if (kind == CELL_OWN && map->own_count < MAP_CELLS * MAP_CELLS) {
        map->own_x[map->own_count] = (points->columns[i] - MAP_CELLS / 2.0F) * (float)map->cell;
        map->own_y[map->own_count] = (points->rows[i] - MAP_CELLS / 2.0F) * (float)map->cell;
        map->own_count += is_higher[0] & (before.own == -INFINITY);
    }
}

void approach_map_draw(approach_map *map, const grasp_target *target, vec3 approach)
{
    if (map->target != target)
        gather(map, target);
    map->axes = align_to_target(map, approach);
    draw_floor(map);
    for (int cell = 0; cell < COARSE_CELLS * COARSE_CELLS; cell++)
        map->coarse[cell / COARSE_CELLS][cell % COARSE_CELLS] = -INFINITY;
    map->own_count = 0;
    for (int first = 0; first < map->points.count; first += DRAWN_AT_ONCE) {
        projected_points points;
        int count = MIN(map->points.count - first, DRAWN_AT_ONCE);
        project_points(map, first, count, &points);
        for (int i = 0; i < count; i++) {
            if (points.cells[i] >= 0)
                draw_point(map, &points, i, map->points.kinds[first + i]);
        }
    }
    for (int i = map->own_count; i < map->own_count + 4; i++)
        map->own_x[i] = map->own_y[i] = NAN;
}
