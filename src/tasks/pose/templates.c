#include "tasks/pose/templates.h"

#include "core/job.h"
#include "geometry/mesh/surface.h"
#include "tasks/pose/object.h"

#include <string.h>

enum { SIDE = 144, PIXELS = SIDE * SIDE, BORDER = 3, MAX_TRIALS = 2 * PIXELS };
static const double VIEW_RADII = 14;
static const double CONTOUR_JUMP = 0.035; /* diameters; a smaller step is a crease */
static const double CREASE_COSINE = 0.75; /* of 41 degrees */

typedef struct {
    const percept_object *object;
    rigid camera; /* in the object's frame */
    depth_buffer buffer;
    int *contour, *creases; /* pixels */
    double area, outline;   /* in pixels, over the views so far */
} rendering;

static vec3 point_at(const rendering *view, int at, double du, double dv)
{
    int row = at / SIDE;
    vec3 ray = pinhole_ray(&view->buffer.camera, at % SIDE + du, row + dv);
    return rigid_apply(&view->camera, vec3_scale(ray, 1 / view->buffer.inverse_depth[at]));
}

static void add_point(view_template *made, template_part part, surfel item)
{
    int at = template_first(part) + made->counts[part]++;
    VEC3F_STORE(made->point, at, vec3_narrow(item.point));
    VEC3F_STORE(made->normal, at, vec3_narrow(item.normal));
}

static vec3 normal_at(const rendering *view, int at)
{
    vec3 normal = view->object->face_normals[view->buffer.triangle[at]];
    return vec3_dot(normal, view->camera.z) > 0 ? vec3_scale(normal, -1) : normal;
}

/* Roberts's sequence spreads over the square, and has no period that fins or holes could fall in step with. */
static void sample_surface(const rendering *view, view_template *made)
{
    const percept_object *object = view->object;
    for (int trial = 0; trial < MAX_TRIALS && made->counts[TEMPLATE_SURFACE] < SURFACE_POINTS; trial++) {
        int at = (int)(SIDE * fmod(0.5 + 0.5698402910 * trial, 1)) * SIDE +
                 (int)(SIDE * fmod(0.5 + 0.7548776662 * trial, 1));
        if (view->buffer.inverse_depth[at] == 0)
            continue;
        surfel item = {point_at(view, at, 0, 0), normal_at(view, at)};
        int nearest = object->colours ? kd_tree_nearest(&object->coarse, item.point, NULL, object->diameter, -1) : -1;
        if (nearest >= 0)
            memcpy(made->colours[made->counts[TEMPLATE_SURFACE]], object->colours[nearest], sizeof *object->colours);
        add_point(made, TEMPLATE_SURFACE, item);
    }
}

/* Whether the other pixel is empty, or well behind the plane of this one. */
static bool is_behind(const rendering *view, int at, int other)
{
    const float *inverse = view->buffer.inverse_depth;
    if (inverse[other] == 0)
        return true;
    double jump = CONTOUR_JUMP * view->object->diameter;
    if (inverse[at] - inverse[other] < jump * inverse[at] * inverse[other])
        return false;
    vec3 gap = vec3_subtract(point_at(view, other, 0, 0), point_at(view, at, 0, 0));
    return vec3_dot(gap, normal_at(view, at)) < -jump / 4;
}

static surfel contour_point(const rendering *view, int at)
{
    double du = 1e-6, dv = 0;
    for (int j = -BORDER; j <= BORDER; j++) {
        for (int i = -BORDER; i <= BORDER; i++) {
            double weight = is_behind(view, at, at + j * SIDE + i) * MAX(BORDER * BORDER + 3 - i * i - j * j, 0);
            du += weight * i;
            dv += weight * j;
        }
    }
    vec3 outwards = vec3_unit((vec3){du, dv, 0});
    return (surfel){point_at(view, at, outwards.x / 2, outwards.y / 2), rigid_rotate(&view->camera, outwards)};
}

/* The neighbour, to the right or below, across a crease; or 0. */
static int across_crease(const rendering *view, int at)
{
    for (int other = at + 1; other <= at + SIDE; other += SIDE - 1) {
        if (view->buffer.triangle[other] != view->buffer.triangle[at] && !is_behind(view, other, at) &&
            vec3_dot(normal_at(view, at), normal_at(view, other)) < CREASE_COSINE)
            return other;
    }
    return 0;
}

static surfel crease_point(const rendering *view, int at)
{
    vec3 along = vec3_cross(normal_at(view, at), normal_at(view, across_crease(view, at)));
    return (surfel){point_at(view, at, 0.25, 0.25),
                    vec3_unit(vec3_step(vec3_cross(along, view->camera.z), 1e-9, view->camera.x))};
}

static int spread_index(int number, int count)
{
    return (int)(count * fmod(number * GOLDEN_ANGLE / (2 * M_PI), 1));
}

static void sample_edges(rendering *view, view_template *made)
{
    int contours = 0, creases = 0;
    for (int v = BORDER; v < SIDE - BORDER; v++) {
        for (int at = v * SIDE + BORDER; at < (v + 1) * SIDE - BORDER; at++) {
            if (view->buffer.inverse_depth[at] == 0)
                continue;
            view->area++;
            if (is_behind(view, at, at - 1) || is_behind(view, at, at + 1) || is_behind(view, at, at - SIDE) ||
                is_behind(view, at, at + SIDE))
                view->contour[contours++] = at;
            else if (across_crease(view, at))
                view->creases[creases++] = at;
        }
    }
    for (int i = 0; i < MIN(contours, CONTOUR_POINTS); i++)
        add_point(made, TEMPLATE_CONTOUR, contour_point(view, view->contour[spread_index(i, contours)]));
    for (int i = 0; i < MIN(creases, CREASE_POINTS); i++)
        add_point(made, TEMPLATE_CREASES, crease_point(view, view->creases[spread_index(i, creases)]));
    view->outline += contours;
    made->crease_share = (float)creases / (float)MAX(creases + contours, 1);
}

static void index_views(template_set *templates, const vec3 *directions)
{
    for (int cell = 0; cell < 6 * CUBE_MAP_SIDE * CUBE_MAP_SIDE; cell++) {
        int face = cell / (CUBE_MAP_SIDE * CUBE_MAP_SIDE), row = cell / CUBE_MAP_SIDE % CUBE_MAP_SIDE,
            column = cell % CUBE_MAP_SIDE, axis = face / 2, best = 0;
        double parts[3];
        parts[axis] = face % 2 ? -1 : 1;
        parts[(axis + 1) % 3] = (2 * row + 1.0) / CUBE_MAP_SIDE - 1;
        parts[(axis + 2) % 3] = (2 * column + 1.0) / CUBE_MAP_SIDE - 1;
        for (int i = 1; i < TEMPLATE_VIEWS; i++)
            best = vec3_dot(directions[i], vec3_from(parts)) > vec3_dot(directions[best], vec3_from(parts)) ? i : best;
        templates->nearest[face][row][column] = (uint16_t)best;
    }
}

percept_status templates_build(percept_job *job, const percept_object *object, template_set *templates)
{
    double focal = (SIDE / 2.0 - BORDER - 2) * sqrt(VIEW_RADII * VIEW_RADII - 1);
    rendering view = {object,
                      .buffer = {{focal, focal, SIDE / 2.0, .cy = SIDE / 2.0},
                                 SIDE,
                                 SIDE,
                                 job_alloc(job, PIXELS, sizeof(float)),
                                 job_zeroed(job, PIXELS, sizeof(uint32_t)),
                                 job_alloc(job, object->shape.vertex_count, sizeof(quad))},
                      job_alloc(job, PIXELS, sizeof(int)), .creases = job_alloc(job, PIXELS, sizeof(int))};
    if (!view.buffer.inverse_depth || !view.buffer.triangle || !view.buffer.projected || !view.contour || !view.creases)
        return job_failure(job);
    vec3 directions[TEMPLATE_VIEWS];
    for (int index = 0; index < TEMPLATE_VIEWS; index++) {
        view.camera = camera_looking_along(directions[index] = sphere_direction(index, TEMPLATE_VIEWS),
                                           VIEW_RADII * object->radius);
        rigid pose = rigid_inverse(&view.camera);
        render_depth(&object->shape, &pose, &view.buffer);
        sample_surface(&view, &templates->views[index]);
        sample_edges(&view, &templates->views[index]);
        TRY(job_check(job));
    }
    templates->feature_width =
        2 * view.area / MAX(view.outline, 1) * VIEW_RADII * object->radius / focal / object->diameter;
    index_views(templates, directions);
    return PERCEPT_OK;
}

const view_template *template_for(const template_set *templates, const rigid *pose)
{
    vec3 along = rigid_rotate_back(pose, pose->origin);
    const double parts[] = {along.x, along.y, along.z};
    int axis = fabs(along.x) > fabs(along.y) ? 0 : 1;
    axis = fabs(along.z) > fabs(parts[axis]) ? 2 : axis;
    double scale = 0.4999 * CUBE_MAP_SIDE / MAX(fabs(parts[axis]), 1e-30);
    return &templates->views[templates->nearest[2 * axis + (parts[axis] < 0)]
                                               [(int)(parts[(axis + 1) % 3] * scale + CUBE_MAP_SIDE / 2.0)]
                                               [(int)(parts[(axis + 2) % 3] * scale + CUBE_MAP_SIDE / 2.0)]];
}
