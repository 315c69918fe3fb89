/* A cleared pixel is no longer an obstacle, but its ray is still free only as far as it was measured. */
#include "tasks/collision/carried.h"

#include "geometry/convex.h"
#include "scene/tuning.h"
#include "tasks/collision/tuning.h"

enum { SAMPLES = 27 }; /* of each solid: 3x3x3 */

typedef struct {
    const carried_shape *carried;
    obstacle_map *map;
    rigid tool, to_solid[CARRIED_MAX_SOLIDS]; /* in the camera's frame, and from it */
    uint32_t hints[CARRIED_MAX_SOLIDS];
    double tolerance;
    vec3 low, high;    /* the bounds of all the solids, in the tool's frame */
    uint32_t *cleared; /* pixels, in the order in which they were */
    size_t cleared_count;
} filter;

static vec3 point_at(const filter *work, size_t at)
{
    const depth_view *points = &work->map->points;
    return view_point(points, (int)(at % points->width), (int)(at / points->width));
}

static bool is_near(filter *work, int first, int end, vec3 point, double tolerance)
{
    for (int i = first; i < end; i++) {
        if (solid_is_near(&work->carried->solids[i], rigid_apply(&work->to_solid[i], point), tolerance,
                          &work->hints[i]))
            return true;
    }
    return false;
}

static vec3 sample_of(const solid *shape, int index)
{
    if (shape->kind != PERCEPT_MESH) {
        const int cell[] = {index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1};
        return vec3_scale((vec3){cell[0] * shape->half.x, cell[1] * shape->half.y, cell[2] * shape->half.z}, 0.6);
    }
    const percept_mesh *mesh = &shape->tree->mesh;
    const uint32_t *corners = mesh->triangles[(size_t)index * mesh->triangle_count / SAMPLES];
    vec3 sum = vec3_step(mesh_vertex(mesh, corners[0]), 1, mesh_vertex(mesh, corners[1]));
    return vec3_scale(vec3_step(sum, 1, mesh_vertex(mesh, corners[2])), 1.0 / 3);
}

/* Whether the rays towards these solids end on them more often than they pass through. */
static bool is_seen(filter *work, int first, int first_sure, int end)
{
    const depth_view *points = &work->map->points;
    double votes = 0;
    for (int i = first_sure; i < end; i++) {
        const solid *shape = &work->carried->solids[i];
        rigid placed = rigid_compose(&work->tool, &shape->pose);
        double area = shape->half.x * shape->half.y + shape->half.z * (shape->half.x + shape->half.y);
        for (int k = 0; k < SAMPLES; k++) {
            vec3 sample = rigid_apply(&placed, sample_of(shape, k));
            ptrdiff_t at = view_pixel(points, sample);
            if (at < 0 || points->z[at] == 0)
                continue;
            bool is_own = is_near(work, first, end, point_at(work, at), work->tolerance);
            votes += is_own ? area : points->z[at] > sample.z ? -area : 0;
        }
    }
    return votes > 0;
}

static void clear(filter *work, size_t at)
{
    work->map->points.z[at] = 0;
    work->cleared[work->cleared_count++] = (uint32_t)at;
}

/* Only the pixels whose depth is within the solid's reach are looked at closely. */
static void clear_solid(filter *work, int index)
{
    const depth_view *points = &work->map->points;
    const solid *shape = &work->carried->solids[index];
    rigid placed = rigid_compose(&work->tool, &shape->pose);
    vec3 half = vec3_step(shape->half, work->tolerance, (vec3){1, 1, 1});
    double depth = fabs(placed.x.z) * half.x + fabs(placed.y.z) * half.y + fabs(placed.z.z) * half.z;
    int left = points->width, top = points->height, right = 0, bottom = 0;
    for (int i = 0; i < 8; i++) {
        vec3 corner = rigid_apply(&placed, cuboid_corner(half, i));
        double u, v;
        percept_camera_project(&points->camera, corner, &u, &v);
        bool is_sure = corner.z > 0 && hypot(corner.x, corner.y) < work->map->field_radius * corner.z;
        left = is_sure ? (int)CLAMP(u, 0, left) : 0;
        top = is_sure ? (int)CLAMP(v, 0, top) : 0;
        right = is_sure ? (int)CLAMP(u + 2, right, points->width) : points->width;
        bottom = is_sure ? (int)CLAMP(v + 2, bottom, points->height) : points->height;
    }
    for (int v = top; v < bottom; v++) {
        for (int u = left; u < right; u++) {
            size_t at = (size_t)v * points->width + u;
            if (points->z[at] > 0 && fabs(points->z[at] - placed.origin.z) < depth &&
                is_near(work, index, index + 1, view_point(points, u, v), work->tolerance))
                clear(work, at);
        }
    }
}

/* Offers each cleared pixel's neighbours, up to the `end`th pixel or, for SIZE_MAX, as long as more are cleared. */
static void grow(filter *work, size_t end, bool (*belongs)(filter *, size_t at, double from_z, double), double value)
{
    for (size_t next = 0, around[8]; next < MIN(end, work->cleared_count); next++) {
        for (int i = pixel_neighbours(&work->map->points, work->cleared[next], around) - 1; i >= 0; i--) {
            if (work->map->points.z[around[i]] > 0 &&
                belongs(work, around[i], work->map->free_to[work->cleared[next]], value))
                clear(work, around[i]);
        }
    }
}

static bool is_continuous(const filter *work, double z, double from_z)
{
    return fabs(z - from_z) < MAX_SURFACE_SLOPE * obstacle_pixel_size(work->map, from_z) +
                                  JUMP_DEVIATIONS * noise_white(&work->map->scene->noise, from_z);
}

/* The arm goes on from the gripper's rear, as one surface. */
static bool is_arm(filter *work, size_t at, double from_z, double rear)
{
    vec3 point = point_at(work, at), offset = vec3_subtract(point, work->tool.origin);
    return is_continuous(work, point.z, from_z) && vec3_dot(offset, work->tool.z) < rear &&
           vec3_length(offset) < fabs(rear) + ARM_REACH;
}

/* A pixel on the outline keeps all of its noise, or is a blend with what lies behind. */
static bool is_fringe(filter *work, size_t at, double from_z, double noise)
{
    vec3 point = point_at(work, at);
    return (work->map->scene->view.z[at] < 0 && point.z > from_z) ||
           is_near(work, 0, work->carried->count, point, work->tolerance + noise);
}

static bool may_be_web(filter *work, size_t at)
{
    vec3 point = point_at(work, at), half = vec3_scale(vec3_subtract(work->high, work->low), 0.5);
    vec3 own = rigid_rotate_back(&work->tool, vec3_subtract(point, work->tool.origin));
    return cuboid_distance(half, vec3_subtract(own, vec3_step(work->low, 1, half))).distance < work->tolerance &&
           is_near(work, 0, work->carried->count, point, work->tolerance + WEB_REACH);
}

/* Clears the surface that a pixel is part of, unless it leads away from the solids. Then its pixels are negated. */
static void clear_island(filter *work, size_t seed)
{
    const depth_view *points = &work->map->points;
    size_t first = work->cleared_count, around[8];
    bool leads_away = !may_be_web(work, seed);
    clear(work, seed);
    for (size_t next = first; next < work->cleared_count && !leads_away; next++) {
        for (int i = pixel_neighbours(points, work->cleared[next], around) - 1; i >= 0 && !leads_away; i--) {
            float z = points->z[around[i]];
            if (z == 0 || !is_continuous(work, fabsf(z), work->map->free_to[work->cleared[next]]))
                continue;
            leads_away = z < 0 || !may_be_web(work, around[i]);
            if (!leads_away)
                clear(work, around[i]);
        }
    }
    while (leads_away && work->cleared_count > first) {
        size_t at = work->cleared[--work->cleared_count];
        points->z[at] = -work->map->free_to[at];
    }
}

/* A sensor that rounds edges spans the gripper's inner corners with webs. Unlike obstacles, they hang on it alone. */
static void clear_webs(filter *work)
{
    const depth_view *points = &work->map->points;
    for (size_t next = 0, end = work->cleared_count, around[8]; next < end; next++) {
        for (int i = pixel_neighbours(points, work->cleared[next], around) - 1; i >= 0; i--) {
            float z = points->z[around[i]], from_z = work->map->free_to[work->cleared[next]];
            if (z > 0 && (is_continuous(work, z, from_z) || work->map->scene->view.z[around[i]] < 0))
                clear_island(work, around[i]);
        }
    }
    for (size_t at = 0; at < (size_t)points->width * points->height; at++)
        points->z[at] = fabsf(points->z[at]);
}

percept_status self_filter(percept_job *job, const carried_shape *carried, const rigid *tool, double calibration_error,
                           obstacle_map *map, double *tolerance)
{
    double z = tool->origin.z;
    filter work = {carried, map, *tool,
                   .tolerance = calibration_error + MAX(SELF_PIXELS * obstacle_pixel_size(map, z),
                                                        SELF_DEVIATIONS * obstacle_noise(map, z))};
    work.low = work.high = carried->solids[0].pose.origin;
    for (int i = 0; i < carried->count; i++) {
        cuboid_extend_bounds(&carried->solids[i].pose, carried->solids[i].half, &work.low, &work.high);
        rigid placed = rigid_compose(tool, &carried->solids[i].pose);
        work.to_solid[i] = rigid_inverse(&placed);
    }
    const int part = carried->gripper_count;
    /* Either may hide the other. */
    bool sees_either = is_seen(&work, 0, carried->first_sure, part) || is_seen(&work, part, part, carried->count);
    *tolerance = sees_either ? work.tolerance : 0;
    if (*tolerance == 0)
        return PERCEPT_OK;
    if (!(work.cleared = job_alloc(job, (size_t)map->points.width * map->points.height, sizeof *work.cleared)))
        return job_failure(job);
    for (int i = 0; i < carried->count; i++) {
        clear_solid(&work, i);
        TRY(job_check(job));
    }
    if (part > 0)
        grow(&work, SIZE_MAX, is_arm, work.low.z);
    const size_t solid_count = work.cleared_count;
    for (int ring = 0; ring < FRINGE_PIXELS; ring++)
        grow(&work, work.cleared_count, is_fringe, JUMP_DEVIATIONS * noise_total(&map->scene->noise, z));
    clear_webs(&work);
    TRY(excuse_self_shadow(job, work.cleared, solid_count, work.cleared_count, map));
    job_release(job, work.cleared);
    return PERCEPT_OK;
}
