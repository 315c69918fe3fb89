#include "tasks/grasp/local_cloud.h"

#include "core/quad.h"
#include "core/statistics.h"
#include "scene/support.h"

enum { MIDDLE_COLUMNS = 17, MIDDLE_ROWS = 5, MIDDLE_SAMPLES = MIDDLE_COLUMNS * MIDDLE_ROWS, MIN_MIDDLE_SAMPLES = 6 };
enum { MAX_POINTS = 120000, RAY_STRIDE = 16 };

/* Metres. */
static const double MIN_HEIGHT = 0.002, MAX_HEIGHT = 0.35, MIN_SPACING = 0.0006;
static const double OFF_CENTRE = 0.025; /* by which a rectangle may miss the object's middle */

static const double MIN_FACING = 0.2; /* the cosine of the most oblique view of the support that still tells heights */
static const double NOISE_DEVIATIONS = 2.6; /* of the support, for a point to be above it */
/* Ripple's crests are as wide as an object, and the network seeks out the highest. So an object must clear this many
 * more deviations of whatever ripple is over the second, in metres, below which no crest is high enough to hold. */
static const double RIPPLE_DEVIATIONS = 3.6, HARMLESS_RIPPLE = 0.001;
static const double UNWARPED_SHARE = 0.7;

double least_object_height(const percept_scene *scene, const support_plane *support)
{
    /* Ripple is alike everywhere, so a calm spot is only chance. The frame's figure includes the sensor's warp. */
    double ripple = MAX(support->ripple, UNWARPED_SHARE * scene->support.ripple);
    return MAX(NOISE_DEVIATIONS * support_noise(support), MIN_HEIGHT) +
           RIPPLE_DEVIATIONS * MAX(ripple - HARMLESS_RIPPLE, 0);
}

percept_status local_cloud_create(percept_job *job, const percept_frame *frame, const percept_gripper *gripper,
                                  local_cloud *cloud)
{
    *cloud = (local_cloud){frame,
                           gripper,
                           NULL,
                           gripper->max_opening / 2 + gripper->finger_thickness + gripper->clearance + OFF_CENTRE,
                           2 * gripper->finger_width + gripper->clearance,
                           .points = job_alloc(job, MAX_POINTS, sizeof(local_point))};
    return cloud->points ? scene_of(job, frame, SCENE_SUPPORT, &cloud->scene) : job_failure(job);
}

static void pixel_at(const percept_grasp *grasp, double closing, double sideways, double *u, double *v)
{
    *u = grasp->center[0] + closing * cos(grasp->angle) - sideways * sin(grasp->angle);
    *v = grasp->center[1] + closing * sin(grasp->angle) + sideways * cos(grasp->angle);
}

/* The measured points in the middle third of the rectangle. Gives their number. */
static int sample_middle(const depth_view *view, const percept_grasp *grasp, vec3 points[MIDDLE_SAMPLES])
{
    int count = 0;
    for (int row = 0; row < MIDDLE_ROWS; row++) {
        for (int column = 0; column < MIDDLE_COLUMNS; column++) {
            double u, v;
            pixel_at(grasp, (column / (MIDDLE_COLUMNS - 1.0) - 0.5) * grasp->width / 3,
                     (row / (MIDDLE_ROWS - 1.0) - 0.5) * grasp->jaw / 2, &u, &v);
            count += view_sample(view, u, v, &points[count]);
        }
    }
    return count;
}

static support_plane support_around(const local_cloud *cloud, const percept_grasp *grasp)
{
    int reach = (int)MIN(MAX(1.5 * grasp->width, 1.2 * cloud->reach / cloud->pixel), 1e5) + 1;
    return support_within(cloud->scene, (percept_box){(int)grasp->center[0] - reach, (int)grasp->center[1] - reach,
                                                      2 * reach + 1, 2 * reach + 1});
}

/* Perspective bends right angles but keeps lines, so the jaws' direction, which follows the object's edges, is carried
 * onto the support, and the closing axis is set square to it there. The origin goes under the rectangle's centre. */
static bool lay_axes(local_cloud *cloud, const percept_grasp *grasp, const plane *support, double height)
{
    vec3 points[3];
    for (int i = 0; i < 3; i++) {
        double u, v;
        pixel_at(grasp, i == 2 ? grasp->width / 2 : 0, i == 1, &u, &v);
        if (!percept_camera_ray(&cloud->frame->camera, u, v, &points[i]) || height >= support->offset ||
            -vec3_dot(vec3_unit(points[i]), support->normal) < MIN_FACING)
            return false;
        points[i] = vec3_scale(points[i], (height - support->offset) / vec3_dot(points[i], support->normal));
    }
    vec3 sideways = vec3_unit(vec3_subtract(points[0], points[1]));
    cloud->axes = (rigid){vec3_cross(sideways, support->normal), sideways, support->normal,
                          vec3_step(points[0], -height, support->normal)};
    cloud->rectangle_width = 2 * fabs(vec3_dot(vec3_subtract(points[2], points[0]), cloud->axes.x));
    return true;
}

/* The pixels that can show the cloud, up to any height that matters. */
static percept_box find_window(const local_cloud *cloud)
{
    const percept_depth *depth = &cloud->frame->depth;
    double low[] = {INFINITY, INFINITY}, high[] = {0, 0};
    double rise = MIN(MAX_HEIGHT, -0.7 * vec3_dot(cloud->axes.origin, cloud->axes.z));
    for (int corner = 0; corner < 8; corner++) {
        vec3 point =
            rigid_apply(&cloud->axes, (vec3){corner & 1 ? cloud->reach : -cloud->reach,
                                             corner & 2 ? cloud->breadth : -cloud->breadth, corner & 4 ? rise : 0});
        double pixel[2];
        point.z = MAX(point.z, 0.01);
        percept_camera_project(&cloud->frame->camera, point, &pixel[0], &pixel[1]);
        for (int axis = 0; axis < 2; axis++) {
            double inside = fmin(fmax(pixel[axis], 0), (axis ? depth->height : depth->width) - 1);
            low[axis] = MIN(low[axis], inside);
            high[axis] = MAX(high[axis], inside);
        }
    }
    return (percept_box){(int)low[0], (int)low[1], (int)high[0] - (int)low[0] + 1, (int)high[1] - (int)low[1] + 1};
}

static quad quad_from(vec3 value)
{
    return (quad){(float)value.x, (float)value.y, (float)value.z};
}

/* Along a short run of pixels the rays are evenly spaced, whatever the lens. */
static void gather_run(local_cloud *cloud, int v, int from, int last, int step)
{
    const depth_view *view = &cloud->scene->view;
    const vec3 first = view_ray(view, from, v), span = vec3_subtract(view_ray(view, last, v), first);
    const quad eye = -quad_from(rigid_rotate_back(&cloud->axes, cloud->axes.origin)),
               start = quad_from(rigid_rotate_back(&cloud->axes, first)),
               slope = quad_from(rigid_rotate_back(&cloud->axes, vec3_scale(span, 1.0 / MAX(last - from, 1))));
    const float reach = (float)cloud->reach, breadth = (float)cloud->breadth, *row = view->z + (size_t)v * view->width;
    local_point *next = cloud->points + cloud->count;
    for (int u = from; u <= last; u += step) {
        quad point = eye + fabsf(row[u]) * (start + (float)(u - from) * slope);
        if (fabsf(point[1]) < breadth && fabsf(point[0]) < reach && row[u] != 0)
            *next++ = (local_point){point[0], point[1], point[2], (uint32_t)(row + u - view->z), row[u] < 0};
    }
    cloud->count = (int)(next - cloud->points);
}

static void gather(local_cloud *cloud)
{
    percept_box window = find_window(cloud);
    int step = (int)CLAMP(MIN_SPACING / cloud->pixel, 1, 1000), end = window.u + window.width;
    while (divide_up(window.width, step) * divide_up(window.height, step) > MAX_POINTS)
        step++;
    cloud->count = 0;
    cloud->pixel *= step;
    int run = cloud->scene->view.rays ? RAY_STRIDE * step : window.width;
    for (int v = window.v; v < window.v + window.height; v += step) {
        for (int u = window.u; u < end; u += run)
            gather_run(cloud, v, u, MIN(u + run, end) - 1, step);
    }
}

bool local_cloud_gather(local_cloud *cloud, const percept_grasp *rectangle, percept_grasp_rejection *why)
{
    vec3 middle[MIDDLE_SAMPLES];
    double values[MIDDLE_SAMPLES];
    int count = sample_middle(&cloud->scene->view, rectangle, middle);
    if (count < MIN_MIDDLE_SAMPLES)
        return reject(why, PERCEPT_GRASP_NO_DEPTH);
    for (int i = 0; i < count; i++)
        values[i] = middle[i].z;
    double range = median(values, count);
    cloud->pixel = range / cloud->frame->camera.fx;
    cloud->hole_share = 1 - (double)count / MIDDLE_SAMPLES;
    support_plane support = support_around(cloud, rectangle);
    if (support.kind == SUPPORT_NONE)
        return reject(why, PERCEPT_GRASP_NO_SUPPORT);
    for (int i = 0; i < count; i++)
        values[i] = height_above(&support.plane, middle[i]);
    double height = quantile(values, count, 0.875);
    cloud->noise = MAX(NOISE_DEVIATIONS * support_noise(&support), MIN_HEIGHT);
    if (!(height > least_object_height(cloud->scene, &support)))
        return reject(why, cloud->hole_share > 0.25 ? PERCEPT_GRASP_NO_DEPTH : PERCEPT_GRASP_FLAT);
    if (!lay_axes(cloud, rectangle, &support.plane, height))
        return reject(why, PERCEPT_GRASP_NO_SUPPORT);
    gather(cloud);
    return true;
}
