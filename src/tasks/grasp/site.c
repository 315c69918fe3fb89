#include "tasks/grasp/site.h"

#include "core/statistics.h"

enum { MIDDLE_COLUMNS = 17, MIDDLE_ROWS = 5, MIDDLE_SAMPLES = MIDDLE_COLUMNS * MIDDLE_ROWS, MIN_MIDDLE_SAMPLES = 6 };
enum { MAX_POINTS = 120000, RAY_STRIDE = 16, PRESENCE_GRID = 12 };

/* Metres. */
static const double MIN_HEIGHT = 0.002, MAX_HEIGHT = 0.35, MIN_SPACING = 0.0006;
static const double MAX_SUPPORT_DISTANCE = 0.45; /* behind the object, along z */
static const double OFF_CENTRE = 0.025;          /* by which a rectangle may miss the object's middle */

/* Cosines: of the most oblique view of the support that still tells heights, and between planes that are parallel. */
static const double MIN_FACING = 0.2, PARALLEL = 0.985;
static const double MIN_PRESENCE = 0.03;

percept_status site_create(percept_job *job, const percept_frame *frame, const percept_gripper *gripper,
                           const support_plane *table, grasp_site *site)
{
    *site = (grasp_site){frame,
                         gripper,
                         table,
                         gripper->max_opening / 2 + gripper->finger_thickness + gripper->clearance + OFF_CENTRE,
                         2 * gripper->finger_width + gripper->clearance,
                         .points = job_alloc(job, MAX_POINTS, sizeof(site_point))};
    return site->points ? PERCEPT_OK : job_failure(job);
}

static void pixel_at(const percept_grasp *grasp, double closing, double sideways, double *u, double *v)
{
    *u = grasp->center[0] + closing * cos(grasp->angle) - sideways * sin(grasp->angle);
    *v = grasp->center[1] + closing * sin(grasp->angle) + sideways * cos(grasp->angle);
}

/* The measured points in the middle third of the rectangle. Gives their number. */
static int sample_middle(const percept_frame *frame, const percept_grasp *grasp, vec3 points[MIDDLE_SAMPLES])
{
    int count = 0;
    for (int row = 0; row < MIDDLE_ROWS; row++) {
        for (int column = 0; column < MIDDLE_COLUMNS; column++) {
            double u, v;
            pixel_at(grasp, (column / (MIDDLE_COLUMNS - 1.0) - 0.5) * grasp->width / 3,
                     (row / (MIDDLE_ROWS - 1.0) - 0.5) * grasp->jaw / 2, &u, &v);
            count += frame_point(frame, u, v, &points[count]);
        }
    }
    return count;
}

static bool shows_in(const percept_frame *frame, const support_plane *plane, percept_box box)
{
    int count = 0;
    for (int row = 0; row < PRESENCE_GRID; row++) {
        for (int column = 0; column < PRESENCE_GRID; column++) {
            vec3 point;
            count += frame_point(frame, box.u + (column + 0.5) * box.width / PRESENCE_GRID,
                                 box.v + (row + 0.5) * box.height / PRESENCE_GRID, &point) &&
                     fabs(height_above(plane, point)) < 4 * plane->noise + MIN_HEIGHT;
        }
    }
    return count >= MIN_PRESENCE * PRESENCE_GRID * PRESENCE_GRID;
}

/* The plane around the rectangle gives the level, since sensors warp a table. In a heap that plane may be a wall or
 * the side of a box, so the frame's own is preferred to any that is not parallel to it. */
static bool find_support(const grasp_site *site, const percept_grasp *grasp, vec3 near, support_plane *support)
{
    int reach = (int)MIN(MAX(1.5 * grasp->width, 1.2 * site->reach / site->pixel), 1e5) + 1;
    percept_box around = {(int)grasp->center[0] - reach, (int)grasp->center[1] - reach, 2 * reach + 1, 2 * reach + 1};
    const support_plane *table = site->table;
    bool has_own = support_find(site->frame, around, near.z + MAX_SUPPORT_DISTANCE, support);
    if (!table || (has_own && vec3_dot(support->up, table->up) > PARALLEL))
        return has_own;
    double height = height_above(table, near);
    if (!(height > 0 && height < MAX_HEIGHT) && !shows_in(site->frame, table, around))
        return has_own;
    *support = *table;
    return true;
}

/* Perspective bends right angles but keeps lines, so the jaws' direction, which follows the object's edges, is carried
 * onto the support, and the closing axis is set square to it there. The origin goes under the rectangle's centre. */
static bool lay_axes(grasp_site *site, const percept_grasp *grasp, const support_plane *support, double height)
{
    vec3 points[3];
    for (int i = 0; i < 3; i++) {
        double u, v;
        pixel_at(grasp, i == 2 ? grasp->width / 2 : 0, i == 1, &u, &v);
        if (!percept_camera_ray(&site->frame->camera, u, v, &points[i]) || height >= support->offset ||
            -vec3_dot(vec3_unit(points[i]), support->up) < MIN_FACING)
            return false;
        points[i] = vec3_scale(points[i], (height - support->offset) / vec3_dot(points[i], support->up));
    }
    vec3 sideways = vec3_unit(vec3_subtract(points[0], points[1]));
    site->axes =
        (rigid){vec3_cross(sideways, support->up), sideways, support->up, vec3_step(points[0], -height, support->up)};
    site->rectangle_width = 2 * fabs(vec3_dot(vec3_subtract(points[2], points[0]), site->axes.x));
    return true;
}

/* The pixels that can show the site, up to any height that matters. */
static percept_box find_window(const grasp_site *site)
{
    const percept_depth *depth = &site->frame->depth;
    double low[] = {INFINITY, INFINITY}, high[] = {0, 0};
    double rise = MIN(MAX_HEIGHT, -0.7 * vec3_dot(site->axes.origin, site->axes.z));
    for (int corner = 0; corner < 8; corner++) {
        vec3 point =
            rigid_apply(&site->axes, (vec3){corner & 1 ? site->reach : -site->reach,
                                            corner & 2 ? site->breadth : -site->breadth, corner & 4 ? rise : 0});
        double pixel[2];
        point.z = MAX(point.z, 0.01);
        percept_camera_project(&site->frame->camera, point, &pixel[0], &pixel[1]);
        for (int axis = 0; axis < 2; axis++) {
            double inside = fmin(fmax(pixel[axis], 0), (axis ? depth->height : depth->width) - 1);
            low[axis] = MIN(low[axis], inside);
            high[axis] = MAX(high[axis], inside);
        }
    }
    return (percept_box){(int)low[0], (int)low[1], (int)high[0] - (int)low[0] + 1, (int)high[1] - (int)low[1] + 1};
}

/* Undoing a lens is slow, so rays are exact only at the ends of each short run of pixels. */
static void gather_run(grasp_site *site, int v, int from, int to, int step)
{
    const percept_frame *frame = site->frame;
    vec3 first, last, eye = vec3_scale(rigid_rotate_back(&site->axes, site->axes.origin), -1);
    if (!percept_camera_ray(&frame->camera, from, v, &first) || !percept_camera_ray(&frame->camera, to, v, &last))
        return;
    vec3 start = rigid_rotate_back(&site->axes, first),
         slope = rigid_rotate_back(&site->axes, vec3_scale(vec3_subtract(last, first), 1.0 / (to - from)));
    size_t row = (size_t)v * frame->depth.width;
    for (int u = from; u < to; u += step) {
        float z = frame->depth.metres[row + u];
        vec3 point = vec3_step(eye, z, vec3_step(start, u - from, slope));
        site->points[site->count] = (site_point){(float)point.x, (float)point.y, (float)point.z, (uint32_t)(row + u)};
        site->count += (z > 0) & (fabs(point.x) < site->reach) & (fabs(point.y) < site->breadth);
    }
}

static void gather(grasp_site *site)
{
    percept_box window = find_window(site);
    int step = (int)CLAMP(MIN_SPACING / site->pixel, 1, 1000), end = window.u + window.width;
    while (divide_up(window.width, step) * divide_up(window.height, step) > MAX_POINTS)
        step++;
    site->count = 0;
    site->pixel *= step;
    for (int v = window.v; v < window.v + window.height; v += step) {
        for (int u = window.u; u < end; u += RAY_STRIDE * step)
            gather_run(site, v, u, MIN(u + RAY_STRIDE * step, end), step);
    }
}

bool site_survey(grasp_site *site, const percept_grasp *rectangle, percept_grasp_rejection *why)
{
    vec3 middle[MIDDLE_SAMPLES];
    double values[MIDDLE_SAMPLES];
    int count = sample_middle(site->frame, rectangle, middle);
    if (count < MIN_MIDDLE_SAMPLES)
        return reject(why, PERCEPT_GRASP_NO_DEPTH);
    for (int i = 0; i < count; i++)
        values[i] = middle[i].z;
    double range = median(values, count);
    site->pixel = range / site->frame->camera.fx;
    site->hole_share = 1 - (double)count / MIDDLE_SAMPLES;
    support_plane support;
    if (!find_support(site, rectangle, vec3_scale(middle[count / 2], range / middle[count / 2].z), &support))
        return reject(why, PERCEPT_GRASP_NO_SUPPORT);
    for (int i = 0; i < count; i++)
        values[i] = height_above(&support, middle[i]);
    median(values, count);
    double height = values[count - 1 - count / 8];
    site->noise = MAX(3 * support.noise, MIN_HEIGHT);
    if (!(height > site->noise))
        return reject(why, site->hole_share > 0.25 ? PERCEPT_GRASP_NO_DEPTH : PERCEPT_GRASP_FLAT);
    if (!lay_axes(site, rectangle, &support, height))
        return reject(why, PERCEPT_GRASP_NO_SUPPORT);
    gather(site);
    return true;
}

double site_sight(const grasp_site *site, vec3 point)
{
    vec3 seen = rigid_apply(&site->axes, point), measured;
    double u, v;
    percept_camera_project(&site->frame->camera, seen, &u, &v);
    return seen.z > 0 && frame_point(site->frame, u, v, &measured) ? measured.z - seen.z : NAN;
}
