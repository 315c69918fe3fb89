#include "geometry/intrinsics.h"

#include "core/common.h"
#include "core/error.h"
#include "geometry/lens.h"

#include <math.h>

#define VOUCH "If the frame really is cropped or stretched, set cropped to true"

/* Of the principal point from the middle, as shares of the width and the height. Real cameras reach 0.04 across and,
 * in an Azure Kinect's narrow mode or a rectified stereo pair, 0.11 down. Such a pair's fy reaches 1.15 fx. */
static const double MAX_OFFSET_U = 0.10, MAX_OFFSET_V = 0.12, MAX_FOCAL_RATIO = 1.2;

/* How far fx, fy, cx and cy are from an ideal camera's, where 1 is the limit. */
static double misfit(const double k[4], int width, int height)
{
    if (!(k[0] > 0 && k[1] > 0))
        return INFINITY;
    /* Half a pixel is only another convention, however small the picture. */
    double across = (fabs(k[2] - (width - 1) / 2.0) - 0.5) / width / MAX_OFFSET_U;
    double down = (fabs(k[3] - (height - 1) / 2.0) - 0.5) / height / MAX_OFFSET_V;
    return fmax(fmax(across, down), fabs(log(k[0] / k[1])) / log(MAX_FOCAL_RATIO));
}

static double camera_misfit(const percept_camera *camera, int width, int height)
{
    return misfit((double[]){camera->fx, camera->fy, camera->cx, camera->cy}, width, height);
}

/* The order in which the numbers seem to have been given, if that makes a far likelier camera of them, or NULL. */
static const char *likelier_order(const percept_camera *camera, int width, int height)
{
    static const struct {
        const char *name;
        int places[4]; /* of fx, fy, cx and cy */
    } orders[] = {
        {"fx,fy,cy,cx, with the centre swapped", {0, 1, 3, 2}},
        {"fx,cx,fy,cy", {0, 2, 1, 3}},
        {"cx,cy,fx,fy", {2, 3, 0, 1}},
        {"cx,fx,cy,fy", {1, 3, 0, 2}},
    };
    const double given[] = {camera->fx, camera->fy, camera->cx, camera->cy}, as_given = misfit(given, width, height);
    for (size_t i = 0; as_given > 0.5 && i < COUNT_OF(orders); i++) {
        const int *at = orders[i].places;
        double reordered = misfit((double[]){given[at[0]], given[at[1]], given[at[2]], given[at[3]]}, width, height);
        if (reordered < fmin(as_given / 3, 1))
            return orders[i].name;
    }
    return NULL;
}

bool intrinsics_are_unusual(const percept_camera *camera, int width, int height)
{
    return camera_misfit(camera, width, height) > 1 || likelier_order(camera, width, height);
}

static percept_status refuse_slip(const percept_camera *camera, int width, int height, percept_error *error)
{
    const char *order = likelier_order(camera, width, height);
    if (order)
        return FAIL(error, PERCEPT_BAD_FRAME,
                    "intrinsics: for a %dx%d frame, %g,%g,%g,%g seems to be in the order %s; give fx,fy,cx,cy. " VOUCH,
                    width, height, camera->fx, camera->fy, camera->cx, camera->cy, order);
    if (misfit((double[]){1, 1, camera->cx, camera->cy}, width, height) <= 1)
        return FAIL(error, PERCEPT_BAD_FRAME,
                    "intrinsics: fx is %g but fy is %g, though a camera's pixels are square; give fx,fy,cx,cy. " VOUCH,
                    camera->fx, camera->fy);
    return FAIL(error, PERCEPT_BAD_FRAME,
                "intrinsics: the principal point (%g, %g) is far from the middle of the %dx%d frame, and suits another "
                "size, about %.0fx%.0f; give fx,fy,cx,cy for the posted size. " VOUCH,
                camera->cx, camera->cy, width, height, 2 * camera->cx + 1, 2 * camera->cy + 1);
}

percept_status intrinsics_check(const percept_camera *camera, int width, int height, percept_error *error)
{
    /* A twentieth of the width is a field of view of 169 degrees. */
    if (!(camera->fx >= width / 20.0 && camera->fy >= height / 20.0 && camera->fx < 1e7 && camera->fy < 1e7))
        return FAIL(error, PERCEPT_BAD_FRAME,
                    "intrinsics: focal lengths of %g and %g cannot belong to a %dx%d frame; give fx,fy,cx,cy in pixels",
                    camera->fx, camera->fy, width, height);
    if (!(fabs(camera->cx - width / 2.0) <= 10 * camera->fx && fabs(camera->cy - height / 2.0) <= 10 * camera->fy))
        return FAIL(error, PERCEPT_BAD_FRAME,
                    "intrinsics: the principal point (%g, %g) is beyond any crop of %dx%d; give fx,fy,cx,cy in pixels",
                    camera->cx, camera->cy, width, height);
    if (!camera->cropped && intrinsics_are_unusual(camera, width, height))
        return refuse_slip(camera, width, height, error);
    return lens_check(camera, width, height, error);
}
