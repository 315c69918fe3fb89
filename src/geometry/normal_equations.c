#include "geometry/normal_equations.h"

VECTORISED void normal_equations_add(normal_equations *system, float points[3][RESIDUAL_BATCH],
                                     float directions[3][RESIDUAL_BATCH], const residual_batch *residuals, int count)
{
    /* The Jacobian's columns and then the residuals, each times the root of its weight. */
    float columns[EIGEN_MAX + 1][RESIDUAL_BATCH], roots[RESIDUAL_BATCH], per_radius = (float)(1 / system->radius);
    vec3f pivot = vec3_narrow(system->pivot);
    for (int i = 0; i < count; i++) {
        roots[i] = sqrtf(residuals->weights[i]);
        vec3f force = vec3f_scale(VEC3F_AT(directions, i), roots[i]),
              arm = vec3f_scale(vec3f_subtract(VEC3F_AT(points, i), pivot), per_radius);
        VEC3F_STORE(columns, i, vec3f_cross(arm, force));
        VEC3F_STORE(columns + 3, i, force);
        columns[EIGEN_MAX][i] = residuals->values[i] * roots[i];
    }
    for (int i = 0; i < EIGEN_MAX; i++) {
        system->gradient[i] += vector_dot(columns[i], columns[EIGEN_MAX], count);
        for (int j = 0; j <= i; j++)
            system->hessian[j][i] = system->hessian[i][j] += vector_dot(columns[i], columns[j], count);
    }
    system->weight += vector_dot(roots, roots, count);
}

rigid normal_equations_motion(const normal_equations *system, const double step[EIGEN_MAX])
{
    rigid motion = rigid_rotation(vec3_scale(vec3_from(step), 1 / system->radius), system->pivot);
    motion.origin = vec3_step(motion.origin, 1, vec3_from(step + 3));
    return motion;
}
