#include "tasks/pose/object.h"

#include "core/job.h"
#include "geometry/mesh/simplify.h"
#include "geometry/mesh/surface.h"
#include "geometry/mesh/units.h"
#include "geometry/symmetry/symmetry.h"

#include <stdlib.h>

enum { SHAPE_TRIANGLES = 4000, MIN_SURFELS = 50, MAX_SPARSE = 256 };
static const double WELD_GAP = 1e-5, MAX_SHAPE_ERROR = 0.004; /* diameters */
static const double MAX_METRES = 1e6, MIN_METRES = 1e-6;

static percept_status measure_box(percept_job *job, const percept_mesh *mesh, double unit, percept_object *object)
{
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++) {
        uint32_t vertex = mesh->triangles[i / 3][i % 3];
        if (vertex >= mesh->vertex_count)
            return JOB_FAIL(job, PERCEPT_BAD_FILE, "a face names vertex %u, of %u", vertex, mesh->vertex_count);
        for (int axis = 0; axis < 3; axis++) {
            double metres = unit * mesh->vertices[vertex][axis];
            if (!(fabs(metres) < MAX_METRES))
                return JOB_FAIL(job, PERCEPT_BAD_FILE, "a vertex is not finite, or is over %g m away", MAX_METRES);
            low[axis] = MIN(low[axis], metres);
            high[axis] = MAX(high[axis], metres);
        }
    }
    object->size = vec3_subtract(vec3_from(high), vec3_from(low));
    object->centre = vec3_step(vec3_from(low), 0.5, object->size);
    if (mesh->triangle_count == 0 || vec3_length(object->size) < MIN_METRES)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the mesh has no extent");
    return PERCEPT_OK;
}

/* Vertices that no face uses end at the origin, where they count for nothing. */
static percept_status centre_mesh(percept_job *job, const percept_mesh *mesh, double unit, percept_object *object,
                                  percept_mesh *centred)
{
    float(*vertices)[3] = job_zeroed(job, mesh->vertex_count, sizeof *vertices);
    if (!vertices)
        return job_failure(job);
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++) {
        uint32_t index = mesh->triangles[i / 3][i % 3];
        vec3 point = vec3_subtract(vec3_scale(mesh_vertex(mesh, index), unit), object->centre);
        object->radius = MAX(object->radius, vec3_length(point));
        vertices[index][0] = (float)point.x;
        vertices[index][1] = (float)point.y;
        vertices[index][2] = (float)point.z;
    }
    *centred = (percept_mesh){vertices, mesh->triangles, mesh->vertex_count, mesh->triangle_count, mesh->colours};
    return PERCEPT_OK;
}

static vec3 farthest_vertex(const percept_mesh *mesh, vec3 from)
{
    vec3 farthest = from;
    double most = 0;
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        vec3 gap = vec3_subtract(mesh_vertex(mesh, i), from);
        farthest = vec3_dot(gap, gap) > most ? mesh_vertex(mesh, i) : farthest;
        most = MAX(most, vec3_dot(gap, gap));
    }
    return farthest;
}

/* Hops to the farthest vertex and back, from each side, edge and corner of the box. */
static double find_diameter(const percept_mesh *mesh, double radius)
{
    double diameter = 0;
    for (int side = 0; side < 27; side++) {
        const int towards[] = {side % 3 - 1, side / 3 % 3 - 1, side / 9 - 1};
        vec3 one = farthest_vertex(mesh, vec3_scale((vec3){towards[0], towards[1], towards[2]}, 10 * radius));
        vec3 other = farthest_vertex(mesh, one);
        diameter = MAX(diameter, vec3_length(vec3_subtract(farthest_vertex(mesh, other), other)));
    }
    return diameter;
}

static percept_status keep_surfels(percept_job *job, const percept_mesh *mesh, percept_object *object)
{
    point_cloud fine, coarse;
    TRY(surface_sample(job, mesh, object->radius, FINE_SPACING * object->diameter, &fine));
    if (fine.count < MIN_SURFELS)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "the mesh has next to no surface for its size; is a stray face far from the rest?");
    TRY(cloud_downsample(job, &fine, COARSE_SPACING * object->diameter, &coarse));
    TRY(kd_tree_build(&object->arena, &fine, &object->fine, &job->error));
    TRY(kd_tree_build(&object->arena, &coarse, &object->coarse, &job->error));
    object->principal = cloud_principal_axes(&fine, object->variances);
    TRY(kd_tree_sample(&object->arena, &object->fine, MAX_SPARSE, &object->sparse, &job->error));
    return ppf_table_sample(job, &fine, object->diameter, &object->arena, &object->ppf);
}

static percept_status find_symmetries(percept_job *job, const percept_mesh *welded, const percept_object *object,
                                      percept_symmetries *found)
{
    TRY(symmetries_find(job, welded, &object->fine, object->diameter, found));
    for (int i = 0; i < found->discrete_count; i++) { /* into the mesh's frame */
        vec3 moved_origin = percept_pose_apply(&found->discrete[i], vec3_scale(object->centre, -1));
        found->discrete[i].position = vec3_step(moved_origin, 1, object->centre);
    }
    for (int i = 0; i < found->continuous_count; i++)
        found->continuous[i].through = vec3_step(found->continuous[i].through, 1, object->centre);
    return PERCEPT_OK;
}

static percept_status keep_templates(percept_job *job, percept_object *object)
{
    object->face_normals = arena_alloc(&object->arena, object->shape.triangle_count + 1, sizeof(vec3), &job->error);
    object->templates = arena_zeroed(&object->arena, 1, sizeof *object->templates, &job->error);
    if (!object->face_normals || !object->templates)
        return job_failure(job);
    for (uint32_t i = 0; i < object->shape.triangle_count; i++) {
        vec3 normal = mesh_normal(&object->shape, i);
        object->face_normals[i] = vec3_scale(normal, 1 / MAX(vec3_length(normal), 1e-30));
    }
    return templates_build(job, object, object->templates);
}

typedef enum { NEW_OBJECT, STORED_OBJECT } object_origin;

static percept_status prepare(percept_job *job, const percept_mesh *mesh, double unit,
                              const percept_symmetries *symmetries, object_origin origin, percept_object *object)
{
    percept_mesh centred, welded;
    percept_symmetries found;
    if (!(unit > 0))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "unit: expected a positive number of metres");
    TRY(measure_box(job, mesh, unit, object));
    TRY(centre_mesh(job, mesh, unit, object, &centred));
    object->diameter = find_diameter(&centred, object->radius);
    if (origin == NEW_OBJECT)
        TRY(mesh_check_unit(job, object->diameter, unit));
    TRY(keep_surfels(job, &centred, object));
    if (centred.colours)
        TRY(object_keep_colours(job, &centred, object));
    TRY(mesh_weld(job, &centred, WELD_GAP * object->diameter, &welded));
    job_release(job, centred.vertices);
    TRY(mesh_simplify(job, &welded, SHAPE_TRIANGLES, MAX_SHAPE_ERROR * object->diameter, &object->arena,
                      &object->shape));
    TRY(find_symmetries(job, &welded, object, &found));
    mesh_release(job, &welded);
    TRY(error_within("symmetries", symmetries_adopt(job, symmetries ? symmetries : &found, object), &job->error));
    symmetry_group_set(&found, object->centre, &object->shape_symmetries);
    object->ppf.references =
        symmetries_sort_surfels(&object->shape_symmetries, &object->ppf.cloud, 0.6 * object->ppf.spacing);
    TRY(ppf_table_fill(job, &object->arena, &object->ppf));
    TRY(object_find_near_symmetries(job, object));
    TRY(keep_templates(job, object));
    return job_end_stage(job, "object");
}

static percept_status create(percept_job *job, const percept_mesh *mesh, double unit,
                             const percept_symmetries *symmetries, object_origin origin, percept_object **object)
{
    if (!(*object = calloc(1, sizeof **object)))
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for an object");
    percept_status status = prepare(job, mesh, unit, symmetries, origin, *object);
    if (status != PERCEPT_OK) {
        percept_object_destroy(*object);
        *object = NULL;
    }
    return status;
}

percept_status percept_object_create(percept_job *job, const percept_mesh *mesh, double unit,
                                     const percept_symmetries *symmetries, percept_object **object)
{
    return create(job, mesh, unit, symmetries, NEW_OBJECT, object);
}

percept_status object_restore(percept_job *job, const percept_mesh *mesh, double unit,
                              const percept_symmetries *symmetries, percept_object **object)
{
    return create(job, mesh, unit, symmetries, STORED_OBJECT, object);
}

void percept_object_destroy(percept_object *object)
{
    if (object)
        arena_clear(&object->arena);
    free(object);
}

percept_vector percept_object_size(const percept_object *object)
{
    return object->size;
}

double percept_object_diameter(const percept_object *object)
{
    return object->diameter;
}

const percept_symmetries *percept_object_symmetries(const percept_object *object)
{
    return &object->declared;
}
