/* Least squares for w = a x + b y + c. Depth noise lies along the rays, so planes in a depth frame are fitted with
 * w = 1 / z, which a plane makes linear in x / z and y / z. */
#ifndef GEOMETRY_PLANE_SUMS_H
#define GEOMETRY_PLANE_SUMS_H

#include "geometry/vector.h"

/* Starts zeroed. */
typedef struct {
    double count, x, y, w, xx, xy, yy, xw, yw, ww;
} plane_sums;

static inline void plane_sums_add(plane_sums *sums, double x, double y, double w)
{
    *sums = (plane_sums){sums->count + 1,  sums->x + x,      sums->y + y,      sums->w + w,      sums->xx + x * x,
                         sums->xy + x * y, sums->yy + y * y, sums->xw + x * w, sums->yw + y * w, sums->ww + w * w};
}

/* Gives a, b and c, and the deviation of w from them. False if the points lie along a line. */
static inline bool plane_sums_solve(const plane_sums *sums, vec3 *abc, double *deviation)
{
    double n = sums->count, x = sums->x / n, y = sums->y / n, w = sums->w / n;
    double xx = sums->xx / n - x * x, xy = sums->xy / n - x * y, yy = sums->yy / n - y * y;
    double xw = sums->xw / n - x * w, yw = sums->yw / n - y * w, determinant = xx * yy - xy * xy;
    if (n <= 3 || !(determinant > 1e-4 * (xx + yy) * (xx + yy)))
        return false;
    double a = (xw * yy - yw * xy) / determinant, b = (yw * xx - xw * xy) / determinant;
    *abc = (vec3){a, b, w - a * x - b * y};
    *deviation = sqrt(fmax(sums->ww / n - w * w - a * xw - b * yw, 0) * n / (n - 3));
    return true;
}

#endif
