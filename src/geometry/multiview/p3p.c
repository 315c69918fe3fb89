/* Grunert's solution, in the notation of Haralick, Lee, Ottenberg and Nolle, "Review and Analysis of Solutions of the
 * Three Point Perspective Pose Estimation Problem". With the points at distances s, u s and v s, the law of cosines
 * gives a quartic in v. */
#include "geometry/multiview/p3p.h"

#include <complex.h>

/* Ferrari's method, for x^4 + b x^3 + c x^2 + d x + e. Gives the real parts, so that noise loses no double root. */
static void solve_quartic(double b, double c, double d, double e, double roots[4])
{
    double p = c - 3 * b * b / 8, q = b * b * b / 8 - b * c / 2 + d,
           r = -3 * b * b * b * b / 256 + b * b * c / 16 - b * d / 4 + e;
    double linear = -p * p / 12 - r, constant = -p * p * p / 108 + p * r / 3 - q * q / 8;
    double discriminant = constant * constant / 4 + linear * linear * linear / 27, y = -5 * p / 6;
    if (discriminant >= 0)
        y += cbrt(-constant / 2 + sqrt(discriminant)) + cbrt(-constant / 2 - sqrt(discriminant));
    else
        y += 2 * sqrt(-linear / 3) * cos(atan2(sqrt(-discriminant), -constant / 2) / 3);
    double w = sqrt(p + 2 * y);
    for (int i = 0; i < 4; i++) {
        double side = i < 2 ? 1 : -1, half_gap = creal(csqrt(-(3 * p + 2 * y + side * 2 * q / w)));
        roots[i] = -b / 4 + (side * w + (i % 2 ? half_gap : -half_gap)) / 2;
    }
}

static rigid triangle_frame(const vec3 corners[3])
{
    vec3 x = vec3_unit(vec3_subtract(corners[1], corners[0]));
    vec3 z = vec3_unit(vec3_cross(x, vec3_subtract(corners[2], corners[0])));
    return (rigid){x, vec3_cross(z, x), z, corners[0]};
}

static double squared_distance(vec3 a, vec3 b)
{
    return vec3_dot(vec3_subtract(a, b), vec3_subtract(a, b));
}

int p3p_solve(const vec3 points[3], const vec3 bearings[3], rigid solutions[P3P_MAX_SOLUTIONS])
{
    double b2 = squared_distance(points[0], points[2]), a = squared_distance(points[1], points[2]) / b2,
           c = squared_distance(points[0], points[1]) / b2, minus = a - c, plus = a + c;
    double alpha = vec3_dot(bearings[1], bearings[2]), beta = vec3_dot(bearings[0], bearings[2]),
           gamma = vec3_dot(bearings[0], bearings[1]); /* cosines */
    double fourth = (minus - 1) * (minus - 1) - 4 * c * alpha * alpha,
           third = 4 * (minus * (1 - minus) * beta - (1 - plus) * alpha * gamma + 2 * c * alpha * alpha * beta),
           second = 2 * (minus * minus - 1 + 2 * minus * minus * beta * beta + 2 * (1 - c) * alpha * alpha -
                         4 * plus * alpha * beta * gamma + 2 * (1 - a) * gamma * gamma),
           first = 4 * (-minus * (1 + minus) * beta + 2 * a * gamma * gamma * beta - (1 - plus) * alpha * gamma),
           constant = (1 + minus) * (1 + minus) - 4 * a * gamma * gamma, roots[4];
    solve_quartic(third / fourth, second / fourth, first / fourth, constant / fourth, roots);
    rigid triangle = triangle_frame(points), into_triangle = rigid_inverse(&triangle);
    int count = 0;
    for (int i = 0; i < 4; i++) {
        double v = roots[i], u = ((minus - 1) * v * v - 2 * minus * beta * v + 1 + minus) / (2 * (gamma - v * alpha)),
               s = sqrt(b2 / (1 + v * v - 2 * v * beta));
        rigid seen = triangle_frame(
            (vec3[]){vec3_scale(bearings[0], s), vec3_scale(bearings[1], u * s), vec3_scale(bearings[2], v * s)});
        solutions[count] = rigid_compose(&seen, &into_triangle);
        count += u > 0 && v > 0 && isfinite(solutions[count].origin.x);
    }
    return count;
}
