/* Each iteration transforms the points into the model's frame and sums about their centroid, in double precision, so
 * the result does not depend on how far either cloud is from its origin. */
#include "geometry/icp.h"

#include "core/common.h"

#include <string.h>

/* A point with no correspondence seldom gains one and is the slowest to search for, so it is retried only this often.
 */
enum { RETRY_INTERVAL = 4 };
static const double DISTANCE_DECAY = 0.7;
/* A point beyond the model's edge has no residual along the normal, so it gets a tangential one, with this weight. */
static const double OVERHANG_WEIGHT = 0.5;
/* Levenberg damping keeps noise from driving an unconstrained direction. */
static const double DAMPING = 3e-4;

typedef struct {
    vec3 pivot;
    int correspondences;
    double weight, squares;
    double hessian[EIGEN_MAX][EIGEN_MAX], gradient[EIGEN_MAX]; /* for point to plane */
    vec3 from, to, covariance[3];                              /* for point to point */
} correspondence_sums;

static void add_residual(correspondence_sums *sums, vec3 arm, vec3 direction, double residual, double weight)
{
    vec3 torque = vec3_cross(arm, direction);
    const double jacobian[EIGEN_MAX] = {torque.x, torque.y, torque.z, direction.x, direction.y, direction.z};
    for (int i = 0; i < EIGEN_MAX; i++) {
        sums->gradient[i] += weight * jacobian[i] * residual;
        for (int j = 0; j < EIGEN_MAX; j++)
            sums->hessian[i][j] += weight * jacobian[i] * jacobian[j];
    }
}

static double biweight(double residual, double max_distance)
{
    double inside = 1 - residual * residual / (max_distance * max_distance);
    return inside * inside;
}

static void add_point_to_plane(correspondence_sums *sums, const icp_settings *settings, double max_distance, vec3 point,
                               const surfel *match)
{
    vec3 gap = vec3_subtract(point, match->point),
         arm = vec3_scale(vec3_subtract(point, sums->pivot), 1 / settings->radius);
    double residual = vec3_dot(gap, match->normal), weight = biweight(residual, max_distance);
    if (fabs(residual) >= max_distance)
        return;
    add_residual(sums, arm, match->normal, residual, weight);
    sums->correspondences++;
    sums->weight += weight;
    sums->squares += residual * residual;
    vec3 tangential = vec3_step(gap, -residual, match->normal);
    double overhang = vec3_length(tangential) - settings->spacing;
    if (overhang > 0 && overhang < max_distance)
        add_residual(sums, arm, vec3_unit(tangential), overhang,
                     OVERHANG_WEIGHT * weight * biweight(overhang, max_distance));
}

static void add_point_to_point(correspondence_sums *sums, vec3 point, vec3 match)
{
    vec3 from = vec3_subtract(point, sums->pivot), to = vec3_subtract(match, sums->pivot),
         gap = vec3_subtract(to, from);
    sums->from = vec3_step(sums->from, 1, from);
    sums->to = vec3_step(sums->to, 1, to);
    sums->covariance[0] = vec3_step(sums->covariance[0], from.x, to);
    sums->covariance[1] = vec3_step(sums->covariance[1], from.y, to);
    sums->covariance[2] = vec3_step(sums->covariance[2], from.z, to);
    sums->squares += vec3_dot(gap, gap);
    sums->correspondences++;
}

/* One damped Gauss-Newton step, solved in the Hessian's eigenbasis. */
static bool solve_point_to_plane(correspondence_sums *sums, const icp_settings *settings, icp_result *result,
                                 rigid *update)
{
    eigen_system *system = &result->hessian;
    *system = eigen_solve(EIGEN_MAX, sums->hessian);
    double step[EIGEN_MAX] = {0};
    for (int k = 0; k < EIGEN_MAX; k++) {
        double along = 0;
        for (int i = 0; i < EIGEN_MAX; i++)
            along += system->vectors[k][i] * sums->gradient[i] / sums->weight;
        system->values[k] /= sums->weight;
        for (int i = 0; i < EIGEN_MAX; i++)
            step[i] -= system->vectors[k][i] * along / (system->values[k] + DAMPING);
    }
    *update = rigid_rotation(vec3_scale(vec3_from(step), 1 / settings->radius), sums->pivot);
    update->origin = vec3_step(update->origin, 1, vec3_from(step + 3));
    return system->values[2] > 1e-9; /* a plane constrains three directions, and a line two */
}

static bool solve_point_to_point(const correspondence_sums *sums, rigid *update)
{
    vec3 from = vec3_scale(sums->from, 1.0 / sums->correspondences),
         to = vec3_scale(sums->to, 1.0 / sums->correspondences);
    vec3 x = vec3_step(sums->covariance[0], -from.x, sums->to), y = vec3_step(sums->covariance[1], -from.y, sums->to),
         z = vec3_step(sums->covariance[2], -from.z, sums->to);
    bool is_determined = rigid_best_rotation((vec3[]){x, y, z}, update);
    update->origin =
        vec3_subtract(vec3_step(to, 1, sums->pivot), rigid_rotate(update, vec3_step(from, 1, sums->pivot)));
    return is_determined;
}

bool icp_align(const kd_tree *model, const point_cloud *points, const icp_settings *settings, rigid *pose,
               icp_result *result)
{
    int matches[ICP_MAX_POINTS];
    memset(matches, -1, points->count * sizeof *matches);
    rigid to_model = rigid_inverse(pose);
    vec3 centroid = {0};
    for (int i = 0; i < points->count; i++)
        centroid = vec3_step(centroid, 1.0 / points->count, points->surfels[i].point);
    *result = (icp_result){0};
    double max_distance = settings->max_distance;
    for (int iteration = 0; iteration < settings->max_iterations && !result->converged; iteration++) {
        correspondence_sums sums = {.pivot = rigid_apply(&to_model, centroid)};
        for (int i = 0, last = -1; i < points->count; i++) {
            if (matches[i] < 0 && iteration % RETRY_INTERVAL)
                continue;
            vec3 point = rigid_apply(&to_model, points->surfels[i].point),
                 normal = rigid_rotate(&to_model, points->surfels[i].normal);
            matches[i] = kd_tree_nearest(model, point, settings->to_plane ? &normal : NULL,
                                         max_distance + settings->spacing, iteration > 0 ? matches[i] : last);
            if ((last = matches[i]) < 0)
                continue;
            if (settings->to_plane)
                add_point_to_plane(&sums, settings, max_distance, point, &model->cloud.surfels[last]);
            else
                add_point_to_point(&sums, point, model->cloud.surfels[last].point);
        }
        rigid update;
        if (sums.correspondences < ICP_MIN_CORRESPONDENCES ||
            !(settings->to_plane ? solve_point_to_plane(&sums, settings, result, &update)
                                 : solve_point_to_point(&sums, &update)))
            return false;
        to_model = rigid_compose(&update, &to_model);
        double angle = sqrt(MAX(3 - update.x.x - update.y.y - update.z.z, 0));
        double moved =
            vec3_length(vec3_subtract(rigid_apply(&update, sums.pivot), sums.pivot)) + angle * settings->radius;
        result->converged = max_distance <= settings->final_distance && moved < settings->min_step;
        result->correspondences = sums.correspondences;
        result->rmse = sqrt(sums.squares / sums.correspondences);
        result->pivot = sums.pivot;
        max_distance = MAX(max_distance * DISTANCE_DECAY, settings->final_distance);
    }
    *pose = rigid_inverse(&to_model);
    return true;
}
