/* Renders a pose into the measured depth, and counts what speaks for it and against it. */
#include "tasks/pose/trial.h"

#include "core/job.h"

#include <string.h>

enum { CANVAS_PIXELS = CANVAS_SIDE * CANVAS_SIDE, RIM = 2 };
enum { EDGE_DOUBT = 3 };         /* pixels of the scene by which sensors fatten things */
enum { CLOSED, OPEN, AGREEING }; /* an open pixel is a candidate that the flood may still enter */

static const double MIN_TOLERANCE = 0.025, NOISE_DEVIATIONS = 5; /* the first in diameters */
static const double OBJECT_PIXELS = 88;                          /* across, on the canvas */
static const double MIN_INCIDENCE = 0.35;
static const double CREASE_SINE = 0.6;
/* How far a surface is followed past the model, in diameters. Without a mask it may be a neighbour's that touches. */
static const double MASKED_BAND = 0.3, UNMASKED_BAND = 0.15;
/* The second is divided by the band, since a wider one finds more. */
static const double THROUGH_WEIGHT = 3, UNEXPLAINED_WEIGHT = 1.2, UNSEEN_WEIGHT = 0.2, SUNK_WEIGHT = 2;

/* Canvas pixel (i, j) is the scene's (u + step i, v + step j). */
typedef struct {
    int u, v, step;
    depth_canvas canvas;
} window;

percept_status bench_create(percept_job *job, const percept_object *object, pose_scene *scene, const point_cloud *cloud,
                            trial_bench *bench)
{
    *bench = (trial_bench){object,
                           scene,
                           cloud,
                           {.nearness = job_alloc(job, CANVAS_PIXELS, sizeof(float)),
                            .triangle = job_zeroed(job, CANVAS_PIXELS, sizeof(uint32_t)),
                            .projected = job_alloc(job, object->shape.vertex_count, sizeof(quad))},
                           job_alloc(job, CANVAS_PIXELS, 1),
                           job_alloc(job, CANVAS_PIXELS, sizeof(float)),
                           job_alloc(job, CANVAS_PIXELS, sizeof(int)),
                           job_alloc(job, CANVAS_PIXELS, sizeof(int)),
                           job_alloc(job, ICP_MAX_POINTS, sizeof(surfel))};
    bool whole = bench->canvas.nearness && bench->canvas.triangle && bench->canvas.projected && bench->states &&
                 bench->measured && bench->queue && bench->seeds && bench->nearby;
    return whole ? PERCEPT_OK : job_failure(job);
}

double agreement_tolerance(const trial_bench *bench, double z)
{
    return MAX(bench->scene->leniency * MIN_TOLERANCE * bench->object->diameter,
               NOISE_DEVIATIONS * bench->scene->noise * z * z);
}

/* How far behind a point of the model the scene is, in tolerances. What says nothing counts as far in front. */
static double glimpse(const trial_bench *bench, vec3 point, double tolerance)
{
    ptrdiff_t at = scene_pixel(bench->scene, point);
    if (at < 0 || bench->scene->z[at] == 0)
        return -INFINITY;
    double behind = (bench->scene->z[at] - point.z) / tolerance;
    return behind > 1 || bench->scene->roles[at] == ROLE_CANDIDATE ? behind : -INFINITY;
}

double trial_glance(const trial_bench *bench, const rigid *pose)
{
    const point_cloud *sparse = &bench->object->sparse;
    vec3 towards = vec3_unit(rigid_rotate_back(pose, pose->origin));
    double diameter = bench->object->diameter, tolerance = 0.04 * diameter + agreement_tolerance(bench, pose->origin.z);
    double merit = 0, facing = 1, continued = 0, rim = 1;
    for (const surfel *item = sparse->surfels; item < sparse->surfels + sparse->count; item++) {
        double slant = vec3_dot(item->normal, towards);
        if (slant < -0.25) {
            double behind = glimpse(bench, rigid_apply(pose, item->point), tolerance);
            merit += behind > 1 ? -0.7 : behind > -1 ? 1 - behind * behind : 0;
            facing++;
        } else if (slant < 0.4) {
            /* Just outside the outline the scene should not go on, as it does around a guess that is sunk in a wall. */
            continued += fabs(glimpse(bench, rigid_apply(pose, vec3_step(item->point, 0.12 * diameter, item->normal)),
                                      diameter / 4)) < 1;
            rim++;
        }
    }
    return merit / facing - 0.4 * continued / rim - footing_of(bench, pose).sunk;
}

/* Poses at one place share a step and a grid, so that their counts compare. */
static bool open_window(const trial_bench *bench, const rigid *pose, double margin, window *view)
{
    const pose_scene *scene = bench->scene;
    const percept_camera *camera = &scene->camera;
    const percept_object *object = bench->object;
    if (!(pose->origin.z > 0.05 * object->diameter))
        return false;
    double pixels = camera->fx * object->diameter / pose->origin.z, low[] = {INFINITY, INFINITY},
           high[] = {-INFINITY, -INFINITY};
    const double size[] = {scene->width, scene->height};
    for (int i = 0; i < object->coarse.cloud.count; i++) {
        vec3 point = rigid_apply(pose, object->coarse.cloud.surfels[i].point);
        double near = 1 / MAX(point.z, 1e-6),
               at[] = {camera->fx * point.x * near + camera->cx, camera->fy * point.y * near + camera->cy};
        for (int axis = 0; axis < 2; axis++) {
            low[axis] = MIN(low[axis], at[axis]);
            high[axis] = MAX(high[axis], at[axis]);
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        low[axis] = CLAMP(low[axis] - (margin + COARSE_SPACING) * pixels, -size[axis], 2 * size[axis]);
        high[axis] = CLAMP(high[axis] + (margin + COARSE_SPACING) * pixels, -size[axis], 2 * size[axis]);
    }
    double longest = MAX(high[0] - low[0], high[1] - low[1]);
    int step = view->step =
        (int)MAX(MIN(pixels / OBJECT_PIXELS + 0.7, longest), longest / (CANVAS_SIDE - 2 * RIM - 3) + 1);
    view->u = step * (int)floor(low[0] / step - RIM);
    view->v = step * (int)floor(low[1] / step - RIM);
    view->canvas = bench->canvas;
    view->canvas.camera = (percept_camera){camera->fx / step, camera->fy / step, (camera->cx - view->u) / step,
                                           .cy = (camera->cy - view->v) / step};
    view->canvas.width = (int)(high[0] - view->u) / step + RIM + 2;
    view->canvas.height = (int)(high[1] - view->v) / step + RIM + 2;
    render_depth(&object->shape, pose, &view->canvas);
    return true;
}

/* Sensors misplace edges by a pixel or two, which is no evidence against a pose. */
static bool is_at_edge(const window *view, int at, float jump)
{
    const float *near = view->canvas.nearness + at;
    float lowest = *near;
    for (ptrdiff_t reach = 1, width = view->canvas.width; reach <= (view->step == 1 ? RIM : 1); reach++)
        lowest = MIN(lowest, MIN(MIN(near[-reach], near[reach]), MIN(near[-reach * width], near[reach * width])));
    return lowest * (1 / *near + jump) < 1;
}

static double incidence_at(const trial_bench *bench, const rigid *pose, const depth_canvas *canvas, int at, vec3 ray)
{
    vec3 normal = mesh_normal(&bench->object->shape, canvas->triangle[at]);
    return fabs(vec3_dot(normal, rigid_rotate_back(pose, ray))) / MAX(vec3_length(normal), 1e-30);
}

/* Leaves the agreeing pixels in the queue. The canvas's rim stays closed, so that any other pixel has neighbours. */
static void compare(const trial_bench *bench, pose_trial *trial, const window *view, double tolerance)
{
    const pose_scene *scene = bench->scene;
    const depth_canvas *canvas = &view->canvas;
    pixel_counts *counts = &trial->counts;
    /* What is no higher than the object's foot is what it stands on. */
    footing ground = footing_of(bench, &trial->pose);
    double foot = ground.lowest + tolerance;
    trial->sunk = ground.sunk;
    memset(bench->states, CLOSED, (size_t)canvas->width * canvas->height);
    for (int j = RIM; j < canvas->height - RIM; j++) {
        for (int i = RIM, at = j * canvas->width + RIM; i < canvas->width - RIM; i++, at++) {
            int u = view->u + i * view->step, v = view->v + j * view->step;
            bool inside = u >= 0 && v >= 0 && u < scene->width && v < scene->height;
            bool candidate = inside && scene->roles[(size_t)v * scene->width + u] == ROLE_CANDIDATE;
            double z = bench->measured[at] = inside ? scene->z[(size_t)v * scene->width + u] : 0;
            if (!candidate && canvas->nearness[at] == 0)
                continue;
            vec3 ray = pinhole_ray(&canvas->camera, i, j);
            bench->states[at] = candidate && height_above(&ground.plane, vec3_scale(ray, z)) > foot ? OPEN : CLOSED;
            if (canvas->nearness[at] == 0)
                continue;
            double incidence = incidence_at(bench, &trial->pose, canvas, at, ray);
            double behind = z > 0 ? (z - 1 / canvas->nearness[at]) * MAX(incidence, MIN_INCIDENCE) : -INFINITY;
            counts->rendered++;
            if (candidate && fabs(behind) < tolerance) {
                bench->states[at] = AGREEING;
                bench->queue[counts->agreeing++] = at;
                counts->fit += 1 - behind * behind / (tolerance * tolerance);
                counts->squares += behind * behind;
            } else if (behind >= tolerance && incidence > MIN_INCIDENCE &&
                       !is_at_edge(view, at, (float)(3 * tolerance))) {
                bench->states[at] = CLOSED;
                counts->through++;
            } else {
                counts->unseen++;
            }
        }
    }
}

static vec3 measured_point(const trial_bench *bench, const depth_canvas *canvas, int at)
{
    int row = at / canvas->width;
    return vec3_scale(pinhole_ray(&canvas->camera, at % canvas->width, row), bench->measured[at]);
}

/* Things that touch meet in a hollow crease: seen from one, the other rises steeply out of its surface. */
static bool is_past_crease(const trial_bench *bench, const rigid *pose, const depth_canvas *canvas, int seed, int at)
{
    vec3 from = measured_point(bench, canvas, seed), way = vec3_subtract(measured_point(bench, canvas, at), from);
    vec3 normal = rigid_rotate(pose, mesh_normal(&bench->object->shape, canvas->triangle[seed]));
    double rise = vec3_dot(normal, way) * (vec3_dot(normal, from) > 0 ? -1 : 1);
    return rise > CREASE_SINE * vec3_length(normal) * vec3_length(way);
}

/* Spreads from the agreeing pixels over smooth steps in depth, and counts what it reaches. The first rings are the
 * sensor's doubt about edges. */
static int flood(const trial_bench *bench, const pose_trial *trial, const window *view, int rings, float max_step)
{
    const depth_canvas *canvas = &view->canvas;
    int doubtful = (int)divide_up(EDGE_DOUBT, view->step);
    const int ways[] = {-1, 1, -canvas->width, canvas->width};
    int begin = 0, end = trial->counts.agreeing, count = 0;
    for (int ring = 0; ring < rings && begin < end; ring++) {
        for (int last = end; begin < last; begin++) {
            for (int way = 0, from = bench->queue[begin]; way < 4; way++) {
                int to = from + ways[way];
                if (bench->states[to] != OPEN || fabsf(bench->measured[to] - bench->measured[from]) >= max_step)
                    continue;
                bench->states[to] = CLOSED;
                bench->seeds[end] = ring == 0 ? from : bench->seeds[begin];
                bool apart = ring >= doubtful && !bench->scene->masked &&
                             is_past_crease(bench, &trial->pose, canvas, bench->seeds[end], to);
                count += ring >= doubtful && !apart;
                bench->queue[end] = to;
                end += !apart;
            }
        }
    }
    return count;
}

void trial_judge(const trial_bench *bench, pose_trial *trial)
{
    double band = bench->scene->masked ? MASKED_BAND : UNMASKED_BAND,
           tolerance = agreement_tolerance(bench, trial->pose.origin.z);
    pixel_counts *counts = &trial->counts;
    window view;
    *counts = (pixel_counts){0};
    trial->score = 0;
    if (!open_window(bench, &trial->pose, band, &view))
        return;
    compare(bench, trial, &view, tolerance);
    if (counts->agreeing == 0)
        return;
    for (int i = 0; i < WITNESSES; i++)
        trial->witnesses[i] =
            measured_point(bench, &view.canvas, bench->queue[(2 * i + 1) * counts->agreeing / (2 * WITNESSES)]);
    double pixel = trial->pose.origin.z / view.canvas.camera.fx;
    int rings = (int)MIN(band * bench->object->diameter / pixel + 1, CANVAS_SIDE);
    counts->unexplained = flood(bench, trial, &view, rings, (float)(tolerance / 2 + 1.5 * pixel));
    trial->pixels = counts->agreeing * view.step * view.step;
    trial->patches = counts->agreeing * pixel * pixel / (tolerance * tolerance);
    double against = THROUGH_WEIGHT * counts->through + UNEXPLAINED_WEIGHT / band * counts->unexplained +
                     UNSEEN_WEIGHT * counts->unseen + SUNK_WEIGHT * trial->sunk * counts->rendered;
    trial->score = counts->fit / (counts->agreeing + against);
    trial->seen_score = counts->fit / (counts->agreeing + against - UNSEEN_WEIGHT * counts->unseen);
}

static bool lies_on(const trial_bench *bench, const rigid *to_object, vec3 point, double reach)
{
    return kd_tree_nearest(&bench->object->coarse, rigid_apply(to_object, point), NULL, reach, -1) >= 0;
}

void trial_claim(const trial_bench *bench, const pose_trial *trial)
{
    pose_scene *scene = bench->scene;
    window view;
    if (!open_window(bench, &trial->pose, 0, &view))
        return;
    const depth_canvas *canvas = &view.canvas;
    double reach = 2 * agreement_tolerance(bench, trial->pose.origin.z);
    for (int v = MAX(view.v + view.step, 0); v < MIN(view.v + (canvas->height - 1) * view.step, scene->height); v++) {
        for (int u = MAX(view.u + view.step, 0); u < MIN(view.u + (canvas->width - 1) * view.step, scene->width); u++) {
            const float *near = canvas->nearness + (v - view.v) / view.step * canvas->width + (u - view.u) / view.step;
            const float around[] = {near[0], near[-1], near[1], near[-canvas->width], near[canvas->width]};
            size_t at = (size_t)v * scene->width + u;
            for (size_t i = 0; i < COUNT_OF(around); i++) {
                if (fabsf(scene->z[at] * around[i] - 1) < reach * around[i])
                    scene->roles[at] = ROLE_OTHER;
            }
        }
    }
}

bool trials_compete(const trial_bench *bench, const pose_trial *trial, const pose_trial *other)
{
    rigid to_object = rigid_inverse(&trial->pose);
    double reach = agreement_tolerance(bench, trial->pose.origin.z) + COARSE_SPACING * bench->object->diameter / 2;
    int shared = 0;
    for (int i = 0; i < WITNESSES && other->counts.agreeing > 0; i++)
        shared += lies_on(bench, &to_object, other->witnesses[i], reach);
    return 3 * shared > WITNESSES;
}
