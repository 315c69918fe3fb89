#include "geometry/lens.h"

#include "core/error.h"

#include <math.h>
#include <string.h>

enum { STEPS = 3000, BISECTIONS = 50 };
static const double STEP = 0.002; /* of the radius, which is so followed to 80 degrees off the axis */
/* Between a pole and its zero, relative. Dividing them out moves a ray by up to this share of its angle. */
static const double MAX_PAIR_GAP = 0.005;
/* The second derivative of the distorted radius. Real lenses stay under 3. */
static const double MAX_CURVATURE = 25;

static double distorted_radius(const percept_camera *camera, double radius)
{
    percept_camera radial = *camera;
    if (camera->lens != PERCEPT_LENS_EQUIDISTANT)
        radial.distortion[2] = radial.distortion[3] = 0;
    double u, v;
    percept_camera_project(&radial, (percept_vector){radius, 0, 1}, &u, &v);
    return (u - camera->cx) / camera->fx;
}

/* The distorted radius of the farthest one. */
static double corner_radius(const percept_camera *camera, int width, int height)
{
    return hypot(fmax(camera->cx + 1, width - camera->cx) / camera->fx,
                 fmax(camera->cy + 1, height - camera->cy) / camera->fy);
}

/* 1 + c[0] s + c[1] s^2 + c[2] s^3, where s is the radius squared. */
static double cubic(const double c[3], double s)
{
    return 1 + s * (c[0] + s * (c[1] + s * c[2]));
}

/* NAN if the sign is the same at both ends. */
static double root_between(const double c[3], double low, double high)
{
    bool rises = cubic(c, high) > 0;
    if (rises == (cubic(c, low) > 0))
        return NAN;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *((cubic(c, middle) > 0) == rises ? &high : &low) = middle;
    }
    return high;
}

/* Divides by 1 - s / root. */
static void deflate(double c[3], double root)
{
    c[0] += 1 / root;
    c[1] += c[0] / root;
    c[2] = 0;
}

void lens_cancel_poles(percept_camera *camera, int width, int height)
{
    const double *k = camera->distortion;
    for (int i = 0; camera->lens == PERCEPT_LENS_RATIONAL_POLYNOMIAL && i < STEPS; i++) {
        double numerator[] = {k[0], k[1], k[4]}, denominator[] = {k[5], k[6], k[7]};
        double pole = root_between(denominator, pow(i * STEP, 2), pow((i + 1) * STEP, 2));
        double zero = root_between(numerator, pole * (1 - MAX_PAIR_GAP), pole * (1 + MAX_PAIR_GAP));
        if (isnan(zero))
            continue;
        deflate(numerator, zero);
        deflate(denominator, pole);
        if (sqrt(pole) * cubic(numerator, pole) / cubic(denominator, pole) > corner_radius(camera, width, height))
            return;
        const double reduced[] = {numerator[0], numerator[1], k[2], k[3], 0, denominator[0], denominator[1], 0};
        memcpy(camera->distortion, reduced, sizeof reduced);
    }
}

percept_status lens_check(const percept_camera *camera, int width, int height, percept_error *error)
{
    /* Real calibrations may go astray in the far corners. */
    double limit = 0.9 * corner_radius(camera, width, height), before = -STEP, here = 0;
    for (int i = 1; camera->lens == PERCEPT_LENS_RATIONAL_POLYNOMIAL && i < STEPS && here < limit && here > before;
         i++) {
        double next = distorted_radius(camera, i * STEP);
        if (!(fabs(next - 2 * here + before) < MAX_CURVATURE * STEP * STEP))
            return FAIL(error, PERCEPT_BAD_FRAME,
                        "distortion: the coefficients of this rational_polynomial have a pole inside the picture, "
                        "which tears it about %.0f pixels from the centre; calibrate with plumb_bob",
                        here * camera->fx);
        before = here;
        here = next;
    }
    return PERCEPT_OK;
}

double lens_field_radius(const percept_camera *camera, int width, int height)
{
    double limit = 1.1 * corner_radius(camera, width, height), before = -STEP, here = 0;
    if (camera->lens == PERCEPT_LENS_IDEAL)
        return limit;
    int i = 0;
    while (i < STEPS && here < limit && here > before) {
        before = here;
        here = distorted_radius(camera, ++i * STEP);
    }
    return i * STEP;
}
