/* The quadric is fitted to q = 1 / z, which a plane makes linear. With r the ray and P = r / q,
 *     P_u = (r_u - P q_u) / q,   n . P_uu = -(n . P) q_uu / q,
 * and the curvatures follow from the two fundamental forms. */
#include "tasks/affordance/features.h"

#include "core/job.h"
#include "geometry/cholesky.h"
#include "geometry/rigid.h"

enum { TAPS = (2 * SHAPE_RADIUS + 1) * (2 * SHAPE_RADIUS + 1), MIN_TAPS = 8, TERMS = 6 };

static double z_at(const height_map *surface, int column, int row)
{
    bool inside = column >= 0 && row >= 0 && column < surface->how.width && row < surface->how.height;
    return inside ? surface->points[(size_t)row * surface->how.width + column].z : 0;
}

/* The coefficients of 1, i, j, ij, ii and jj in z / z(i, j) - 1. */
static bool fit_quadric(const height_map *surface, int column, int row, double z, double terms[TERMS])
{
    uint32_t usable = 0;
    double jump = MAX_SLOPE * z * surface->step[0];
    for (int j = -SHAPE_RADIUS, tap = 0; j <= SHAPE_RADIUS; j++) {
        for (int i = -SHAPE_RADIUS; i <= SHAPE_RADIUS; i++, tap++) {
            double other = z_at(surface, column + i, row + j);
            bool near = other > 0 && fabs(other - z) <= jump * (i % 2 || j % 2 ? 1.3 : 1.7);
            double q = near ? (double)((float)z / (float)other - 1) : 0;
            const double basis[TERMS] = {1, i, j, i * j, i * i, j * j};
            usable |= (uint32_t)near << tap;
            for (int k = 0; k < TERMS; k++)
                terms[k] += q * basis[k];
        }
    }
    if (usable == (1U << TAPS) - 1) {
        /* The whole window's normal equations, solved beforehand. */
        const double whole[TERMS] = {0,
                                     terms[1] / 50,
                                     terms[2] / 50,
                                     terms[3] / 100,
                                     (terms[4] - 2 * terms[0]) / 70,
                                     (terms[5] - 2 * terms[0]) / 70};
        for (int k = 0; k < TERMS; k++)
            terms[k] = whole[k];
        return true;
    }
    double matrix[TERMS][CHOLESKY_MAX] = {[3][3] = QUADRIC_RIDGE, [4][4] = QUADRIC_RIDGE, [5][5] = QUADRIC_RIDGE};
    for (uint32_t left = usable; left; left &= left - 1) {
        int i = __builtin_ctz(left) % (2 * SHAPE_RADIUS + 1) - SHAPE_RADIUS,
            j = __builtin_ctz(left) / (2 * SHAPE_RADIUS + 1) - SHAPE_RADIUS;
        const double basis[TERMS] = {1, i, j, i * j, i * i, j * j};
        for (int k = 0; k < TERMS; k++) {
            for (int l = 0; l < TERMS; l++)
                matrix[k][l] += basis[k] * basis[l];
        }
    }
    return __builtin_popcount(usable) >= MIN_TAPS && cholesky_solve(TERMS, matrix, terms);
}

bool shape_at(const height_map *surface, int column, int row, local_shape *shape)
{
    vec3 point = surface->points[(size_t)row * surface->how.width + column];
    double q[TERMS] = {0};
    if (point.z == 0 || !fit_quadric(surface, column, row, point.z, q))
        return false;
    vec3 along_u = vec3_step((vec3){point.z * surface->step[0], 0, 0}, -q[1], point);
    vec3 along_v = vec3_step((vec3){0, point.z * surface->step[1], 0}, -q[2], point);
    shape->normal = vec3_unit(vec3_cross(along_v, along_u));
    double e = vec3_dot(along_u, along_u), f = vec3_dot(along_u, along_v), g = vec3_dot(along_v, along_v);
    double distance = -vec3_dot(shape->normal, point), l = 2 * distance * q[4], m = distance * q[3],
           n = 2 * distance * q[5];
    shape->gaussian = (l * n - m * m) / (e * g - f * f);
    shape->mean = (e * n - 2 * f * m + g * l) / (2 * (e * g - f * f));
    return true;
}

/* Like tanh, and quicker. */
static float saturate(float value, float scale)
{
    return value / sqrtf(value * value + 0.75F * scale * scale);
}

/* Of the height above the table, per metre of the image, between the neighbours that no jump cuts off. */
static float slope_along(const height_map *surface, int column, int row, int du, int dv)
{
    const vec3 *middle = &surface->points[(size_t)row * surface->how.width + column], *ends[2];
    double cell = middle->z * surface->step[dv];
    for (int side = 0, sign = -1; side < 2; side++, sign += 2) {
        double z = z_at(surface, column + sign * du, row + sign * dv);
        ends[side] = z > 0 && fabs(z - middle->z) <= 1.3 * MAX_SLOPE * cell
                         ? middle + sign * (du + dv * surface->how.width)
                         : middle;
    }
    int cells = (ends[0] != middle) + (ends[1] != middle);
    return (float)(vec3_dot(surface->support.plane.normal, vec3_subtract(*ends[1], *ends[0])) / (MAX(cells, 1) * cell));
}

static void describe(const height_map *surface, const rigid *table, int column, int row, const local_shape *shape,
                     float *out)
{
    float x = slope_along(surface, column, row, 1, 0), y = slope_along(surface, column, row, 0, 1),
          squared = x * x + y * y + 1e-12F;
    float magnitude = out[GRADIENT_MAGNITUDE] = saturate(sqrtf(squared), SLOPE_SCALE);
    /* The cosine and sine of twice the direction share it among bins 45 degrees apart. */
    float cosine = (x * x - y * y) / squared, sine = 2 * x * y / squared;
    const float shares[] = {cosine, sine, -cosine, -sine};
    for (int bin = 0; bin < GRADIENT_MAGNITUDE; bin++)
        out[bin] = 0.5F * magnitude * MAX(shares[bin], 0);
    float mean = (float)shape->mean, gaussian = (float)shape->gaussian, spread = sqrtf(MAX(mean * mean - gaussian, 0));
    float curvedness = sqrtf(mean * mean + spread * spread);
    out[GAUSSIAN_CURVATURE] = saturate(copysignf(sqrtf(fabsf(gaussian)), gaussian), CURVATURE_SCALE);
    out[MEAN_CURVATURE] = saturate(mean, CURVATURE_SCALE);
    /* The index of a flat surface is only its noise. */
    out[SHAPE_INDEX] = (float)M_2_PI * atan2f(mean, spread) * saturate(curvedness, FLAT_SCALE);
    out[CURVEDNESS] = saturate(curvedness, CURVATURE_SCALE);
    vec3 normal = rigid_rotate_back(table, shape->normal);
    out[NORMAL] = (float)normal.x;
    out[NORMAL + 1] = (float)normal.y;
    out[NORMAL + 2] = (float)normal.z;
    float length = 0;
    for (int k = 0; k < FEATURE_COUNT; k++)
        length += out[k] * out[k];
    length = 1 / sqrtf(length);
    for (int k = 0; k < FEATURE_COUNT; k++)
        out[k] *= length;
}

percept_status features_compute(percept_job *job, const height_map *surface, feature_map *map)
{
    *map = (feature_map){surface->how.width, surface->how.height,
                         job_zeroed(job, (size_t)surface->how.width * surface->how.height, sizeof *map->values)};
    if (!map->values)
        return job_failure(job);
    /* Its x is as near the image's u as the table allows. */
    vec3 up = surface->support.plane.normal, y = vec3_unit(vec3_cross(up, (vec3){1, 1e-6, 0}));
    rigid table = {vec3_cross(y, up), y, .z = up};
    for (int row = 0; row < map->rows; row++) {
        for (int column = 0; column < map->columns; column++) {
            local_shape shape;
            if (shape_at(surface, column, row, &shape))
                describe(surface, &table, column, row, &shape, map->values[(size_t)row * map->columns + column]);
        }
    }
    return job_end_stage(job, "features");
}
