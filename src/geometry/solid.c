#include "geometry/solid.h"

#include "core/job.h"
#include "geometry/convex.h"

static const double MIN_SIDE = 1e-4, MAX_SIDE = 3, MAX_OFFSET = 3; /* metres; more was surely typed in millimetres */
static const double GRAZE = 1e-5; /* metres: the depth of a segment that only touches */
enum { DEPTH_SAMPLES = 5 };

static percept_status check_mesh(const percept_mesh *mesh, percept_error *error)
{
    if (!mesh || mesh->triangle_count == 0)
        return FAIL(error, PERCEPT_BAD_OPTION, "mesh: it has no triangles");
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++) {
        uint32_t index = mesh->triangles[i / 3][i % 3];
        if (index >= mesh->vertex_count || !isfinite(vec3_length(mesh_vertex(mesh, index))))
            return FAIL(error, PERCEPT_BAD_OPTION, "mesh: a triangle has a vertex that is missing or not finite");
    }
    return PERCEPT_OK;
}

static bool is_side(double length)
{
    return length >= MIN_SIDE && length <= MAX_SIDE;
}

percept_status solid_check(const percept_solid *described, percept_error *error)
{
    percept_quaternion q = described->pose.orientation;
    vec3 size = described->size;
    if (!(vec3_length(described->pose.position) <= MAX_OFFSET))
        return FAIL(error, PERCEPT_BAD_OPTION, "position: expected metres, at most %g from the tool", MAX_OFFSET);
    if (!(fabs(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w - 1) < 1e-6))
        return FAIL(error, PERCEPT_BAD_OPTION, "orientation: expected a quaternion of unit length");
    if (described->kind == PERCEPT_MESH)
        return check_mesh(described->mesh, error);
    bool is_round = described->kind == PERCEPT_CYLINDER;
    if (!is_side(size.x) || !is_side(size.z) || (!is_round && !is_side(size.y)))
        return FAIL(error, PERCEPT_BAD_OPTION, "%s: expected lengths from %g to %g, in metres",
                    is_round ? "cylinder" : "cuboid", MIN_SIDE, MAX_SIDE);
    return PERCEPT_OK;
}

static void extend_bounds(vec3 point, vec3 *low, vec3 *high)
{
    *low = (vec3){MIN(low->x, point.x), MIN(low->y, point.y), MIN(low->z, point.z)};
    *high = (vec3){MAX(high->x, point.x), MAX(high->y, point.y), MAX(high->z, point.z)};
}

void cuboid_extend_bounds(const rigid *pose, vec3 half, vec3 *low, vec3 *high)
{
    for (int i = 0; i < 8; i++)
        extend_bounds(rigid_apply(pose, cuboid_corner(half, i)), low, high);
}

percept_status solid_from_mesh(percept_job *job, const percept_mesh *mesh, const rigid *pose, solid *made)
{
    TRY(check_mesh(mesh, &job->error));
    vec3 low = mesh_vertex(mesh, mesh->triangles[0][0]), high = low;
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++)
        extend_bounds(mesh_vertex(mesh, mesh->triangles[i / 3][i % 3]), &low, &high);
    vec3 half = vec3_scale(vec3_subtract(high, low), 0.5), centre = vec3_step(low, 1, half);
    if (!(vec3_length(half) >= MIN_SIDE && vec3_length(half) <= 2 * MAX_SIDE))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "mesh: it is %.3g across; give it in metres", 2 * vec3_length(half));
    float(*vertices)[3] = job_alloc(job, mesh->vertex_count, sizeof *vertices);
    triangle_tree *tree = job_alloc(job, 1, sizeof *tree);
    if (!vertices || !tree)
        return job_failure(job);
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        for (int axis = 0; axis < 3; axis++)
            vertices[i][axis] = (float)(mesh->vertices[i][axis] - (double[]){centre.x, centre.y, centre.z}[axis]);
    }
    *made = (solid){PERCEPT_MESH, *pose, half, tree};
    made->pose.origin = rigid_apply(pose, centre);
    percept_mesh centred = {vertices, mesh->triangles, mesh->vertex_count, .triangle_count = mesh->triangle_count};
    return triangle_tree_build(job, &centred, vec3_length(half), tree);
}

percept_status solid_create(percept_job *job, const percept_solid *described, solid *made)
{
    rigid pose = rigid_from_pose(&described->pose);
    vec3 size = described->size;
    *made = solid_cuboid(pose, size);
    if (described->kind == PERCEPT_CYLINDER)
        *made = (solid){PERCEPT_CYLINDER, pose, .half = {size.x, size.x, size.z / 2}};
    if (described->kind == PERCEPT_MESH)
        TRY(solid_from_mesh(job, described->mesh, &pose, made));
    made->pose = pose;
    return PERCEPT_OK;
}

/* Meshes need not close and may have faces within, so counting crossings would not do. A point is inside if the
 * surface surrounds it along all three axes. */
static bool is_enclosed(const solid *shape, vec3 point)
{
    double reach = 2 * vec3_length(shape->half);
    for (int way = 0; way < 6; way++) {
        vec3 outside = vec3_step(point, way % 2 ? reach : -reach, (vec3){way / 2 == 0, way / 2 == 1, way / 2 == 2});
        if (triangle_tree_segment_distance(shape->tree, point, outside, GRAZE / 2, GRAZE, &(uint32_t){0}) >= GRAZE)
            return false;
    }
    return true;
}

bool solid_is_near(const solid *shape, vec3 point, double margin, uint32_t *hint)
{
    double bound = convex_distance(shape->half, shape->kind == PERCEPT_CYLINDER, point).distance;
    if (bound > margin || shape->kind != PERCEPT_MESH)
        return bound <= margin;
    double reach = fabs(margin);
    if (triangle_tree_distance(shape->tree, point, reach, reach + GRAZE, hint) <= reach)
        return margin >= 0;
    return bound < 0 && is_enclosed(shape, point);
}

/* Along the part of a segment that is inside the bounding cuboid. */
static double greatest_depth(const solid *shape, vec3 start, vec3 end, uint32_t *hint)
{
    vec3 along = vec3_subtract(end, start), half = shape->half;
    const double axes[3][3] = {{start.x, along.x, half.x}, {start.y, along.y, half.y}, {start.z, along.z, half.z}};
    double enter = 0, leave = 1, deepest = GRAZE;
    for (int axis = 0; axis < 3; axis++) {
        double from = axes[axis][0], speed = axes[axis][1], side = copysign(axes[axis][2], speed);
        enter = fmax(enter, (-side - from) / speed);
        leave = fmin(leave, (side - from) / speed);
    }
    for (int i = 0; i < DEPTH_SAMPLES; i++) {
        vec3 point = vec3_step(start, enter + (leave - enter) * i / (DEPTH_SAMPLES - 1), along);
        if (-cuboid_distance(half, point).distance <= deepest)
            continue;
        double depth = triangle_tree_distance(shape->tree, point, deepest, INFINITY, hint);
        deepest = depth > deepest && is_enclosed(shape, point) ? depth : deepest;
    }
    return deepest;
}

double solid_segment_distance(const solid *shape, vec3 start, vec3 end, double enough, double limit, uint32_t *hint)
{
    double bound = convex_segment_distance(shape->half, shape->kind == PERCEPT_CYLINDER, start, end, limit).distance;
    if (bound >= limit || shape->kind != PERCEPT_MESH)
        return bound;
    double distance = triangle_tree_segment_distance(shape->tree, start, end, MAX(enough, 0), MAX(limit, GRAZE), hint);
    return distance > 0 || enough > 0 ? distance : -greatest_depth(shape, start, end, hint);
}
