/* Gives a frame its depth picture from a point cloud, having made sure that the cloud is a camera's view. */
#include "core/statistics.h"
#include "geometry/intrinsics.h"
#include "geometry/sensor/cloud_camera.h"
#include "geometry/sensor/project_cloud.h"
#include "geometry/sensor/reproject.h"

#include <string.h>

#define OPTICAL_FRAME "post it in the camera's optical frame: x right, y down, z forward, from the lens"

enum { MIN_POINTS = 16 };

typedef struct {
    percept_job *job;
    percept_point_cloud cloud;
    cloud_survey survey;
    bool has_pixels; /* its rows and columns are a camera's */
} cloud_reading;

static percept_status check_directions(percept_job *job, const cloud_survey *survey)
{
    if (survey->negative > survey->measured * 9 / 10)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                        "depth: the cloud's z is negative, as in OpenGL's frame, where y and z need negating, or in a "
                        "frame with z up; " OPTICAL_FRAME);
    size_t astray = survey->measured - survey->in_view;
    if (astray > survey->measured / 50)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                        "depth: %.0f%% of the cloud's points lie beside or behind its origin, looking along z, as in a "
                        "robot's or a laser scanner's frame with z up; " OPTICAL_FRAME,
                        100.0 * (double)astray / (double)survey->measured);
    return PERCEPT_OK;
}

/* A camera sees one surface along each ray, though one that is a little to the side of the origin adds slivers. With z
 * up, the origin is under the table: a level plane comes first, and what stands on it is hidden. */
static percept_status check_viewpoint(percept_job *job, const cloud_survey *survey, size_t hidden)
{
    double *depths = survey->scratch, share = (double)hidden / (double)survey->in_view;
    int count = survey->sample_count;
    for (int i = 0; i < count; i++)
        depths[i] = survey->samples[i].z;
    bool begins_level = quantile(depths, count, 0.33) < 1.01 * quantile(depths, count, 0.001);
    if (share < (begins_level ? 0.0002 : 0.12))
        return PERCEPT_OK;
    return JOB_FAIL(
        job, PERCEPT_BAD_FRAME,
        "depth: seen from the cloud's origin, %.2g%% of its points are hidden behind others, so %s; " OPTICAL_FRAME,
        100 * share, begins_level ? "its z seems to point up" : "its viewpoint is elsewhere, or it merges several");
}

/* The cloud in the camera that took it or, failing that, in one that suits it. */
static percept_status own_view(cloud_reading *work, depth_view *view)
{
    percept_job *job = work->job;
    if (work->survey.sample_count < MIN_POINTS)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                        "depth: the cloud has %d measured points, too few to tell its camera by",
                        work->survey.sample_count);
    *view = (depth_view){work->cloud.width, .height = work->cloud.height};
    work->has_pixels = cloud_fit_camera(&work->cloud, &work->survey, &view->camera);
    if (work->has_pixels && (view->camera.fx < 0 || view->camera.fy < 0))
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "depth: the cloud's %s of its picture; " OPTICAL_FRAME,
                        view->camera.fy < 0 ? "y points to the top" : "x points to the left");
    if (work->has_pixels)
        return cloud_copy(job, &work->cloud, view);
    bool is_lattice = cloud_choose_view(&work->survey, job->resources.max_pixels, view);
    size_t hidden;
    TRY(cloud_project(job, &work->cloud, view, &hidden));
    TRY(check_viewpoint(job, &work->survey, hidden));
    return is_lattice ? PERCEPT_OK : view_close_gaps(job, view);
}

/* Without a picture to go by, the principal point is taken to be about the middle, and the points move the far edges.
 */
static int guessed_side(double focal, double centre, double last_ray)
{
    double side = MAX(2 * centre + 1, MIN(focal * last_ray + centre + 1, 2.5 * centre));
    return (int)CLAMP(round(side), 1, UINT16_MAX);
}

static void size_view(const cloud_reading *work, const percept_frame *frame, const percept_sensor *sensor,
                      depth_view *view)
{
    const percept_point_cloud *cloud = &work->cloud;
    const percept_camera *camera = &frame->camera;
    bool has_own_size =
        cloud->height > 1 && (camera->cropped || !intrinsics_are_unusual(camera, cloud->width, cloud->height));
    percept_box size = frame->image.rgb       ? (percept_box){0, 0, frame->image.width, frame->image.height}
                       : sensor->width        ? (percept_box){0, 0, sensor->width, sensor->height}
                       : frame->mask.selected ? (percept_box){0, 0, frame->mask.width, frame->mask.height}
                       : has_own_size         ? (percept_box){0, 0, cloud->width, cloud->height}
                                      : (percept_box){0, 0, guessed_side(camera->fx, camera->cx, work->survey.high[0]),
                                                      guessed_side(camera->fy, camera->cy, work->survey.high[1])};
    *view = (depth_view){size.width, size.height, .camera = *camera};
}

/* Whether each point has a pixel of its own, with no pixels left over between them. */
static bool fills_view(const cloud_reading *work, const depth_view *view)
{
    depth_view own;
    if (!cloud_is_from_camera(&work->survey, &view->camera))
        return work->survey.sample_count < MIN_POINTS;
    return !cloud_choose_view(&work->survey, SIZE_MAX, &own) || own.camera.fx > 0.75 * view->camera.fx;
}

static percept_status into_camera(cloud_reading *work, const percept_depth_camera *second, depth_view *view)
{
    percept_job *job = work->job;
    TRY(intrinsics_check(&view->camera, view->width, view->height, &job->error));
    size_t hidden;
    if (fills_view(work, view))
        return cloud_project(job, &work->cloud, view, &hidden);
    depth_view own = {second->width, second->height, .camera = second->optics};
    rigid pose = second->width ? rigid_from_pose(&second->pose) : RIGID_IDENTITY;
    if (second->width && !fills_view(work, &own))
        return JOB_FAIL(
            job, PERCEPT_BAD_FRAME,
            "depth: the cloud's points follow the pixels of neither the camera nor its depth_camera, so "
            "its frame is in doubt; post it in the colour camera's, and name a camera without depth_camera");
    TRY(second->width ? cloud_project(job, &work->cloud, &own, &hidden) : own_view(work, &own));
    TRY(depth_reproject(job, &own, &pose, view));
    depth_view_release(job, &own);
    if (depth_view_depth(view).valid_fraction == 0)
        return JOB_FAIL(
            job, PERCEPT_BAD_FRAME,
            "depth: none of the cloud's points is in the camera's view; check the intrinsics, and " OPTICAL_FRAME);
    return PERCEPT_OK;
}

/* Exporters that have no colours write one for all points. */
static bool has_colours(const percept_point_cloud *cloud)
{
    return cloud->rgb && memcmp(cloud->rgb, cloud->rgb + 3, 3 * ((size_t)cloud->width * cloud->height - 1)) != 0;
}

percept_status percept_frame_set_cloud(percept_job *job, percept_frame *frame, const percept_point_cloud *cloud,
                                       const percept_sensor *sensor)
{
    const percept_sensor plain = {0};
    sensor = sensor ? sensor : &plain;
    if (!cloud->xyz || cloud->width < 1 || cloud->height < 1)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "depth: the cloud has no points");
    cloud_reading work = {job, .cloud = *cloud};
    work.cloud.rgb = !frame->image.rgb && has_colours(cloud) ? cloud->rgb : NULL;
    TRY(cloud_survey_make(job, cloud, &work.survey));
    TRY(check_directions(job, &work.survey));
    depth_view view;
    bool has_camera = frame->camera.fx != 0;
    if (has_camera)
        size_view(&work, frame, sensor, &view);
    TRY(has_camera ? into_camera(&work, &sensor->depth_camera, &view) : own_view(&work, &view));
    if (!has_camera && !work.has_pixels && (frame->image.rgb || frame->mask.selected || frame->roi.width))
        return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                        "intrinsics: the cloud is not organised as a camera's picture, so nothing relates it to the "
                        "pixels of an image, mask or roi; give fx,fy,cx,cy or a stored camera");
    if (view.rgb) {
        TRY(view_fill_colour(job, &view));
        frame->image = (percept_image){view.width, view.height, .rgb = view.rgb};
    }
    frame->camera = frame->image.rgb && !has_camera
                        ? camera_resized(&view.camera, view.width, view.height, frame->image.width, frame->image.height)
                        : view.camera;
    percept_depth depth = depth_view_depth(&view);
    return percept_frame_set_depth(job, frame, &depth, NULL);
}
