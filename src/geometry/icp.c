/* Each round takes the points into the model's frame and sums from a point among them, in double precision, so the
 * result does not depend on how far either cloud is from its origin. */
#include "geometry/icp.h"

#include "core/common.h"

#include <string.h>

enum { RETRY_ROUNDS = 4 }; /* a point with no partner seldom gains one, and is the dearest to search for */
static const double REACH_DECAY = 0.7;
/* A point that overhangs the model's edge has no error along the normal, so it also pulls sideways, this strongly. */
static const double OVERHANG_WEIGHT = 0.5;
/* Keeps a move that nothing resists from running away on noise. */
static const double DAMPING = 3e-4;

typedef struct {
    vec3 pivot;
    int pairs;
    double weight, squares;
    double normal[EIGEN_MAX][EIGEN_MAX], gradient[EIGEN_MAX]; /* for point to plane */
    vec3 from, to, products[3];                               /* for point to point */
} pair_sums;

static void add_equation(pair_sums *sums, vec3 arm, vec3 direction, double error, double weight)
{
    vec3 torque = vec3_cross(arm, direction);
    const double row[EIGEN_MAX] = {torque.x, torque.y, torque.z, direction.x, direction.y, direction.z};
    for (int i = 0; i < EIGEN_MAX; i++) {
        sums->gradient[i] += weight * row[i] * error;
        for (int j = 0; j < EIGEN_MAX; j++)
            sums->normal[i][j] += weight * row[i] * row[j];
    }
}

static double biweight(double error, double reach)
{
    double inside = 1 - error * error / (reach * reach);
    return inside * inside;
}

static void add_plane_pair(pair_sums *sums, const icp_settings *settings, double reach, vec3 point,
                           const surfel *partner)
{
    vec3 gap = vec3_subtract(point, partner->point),
         arm = vec3_scale(vec3_subtract(point, sums->pivot), 1 / settings->radius);
    double error = vec3_dot(gap, partner->normal), weight = biweight(error, reach);
    if (fabs(error) >= reach)
        return;
    add_equation(sums, arm, partner->normal, error, weight);
    sums->pairs++;
    sums->weight += weight;
    sums->squares += error * error;
    vec3 aside = vec3_step(gap, -error, partner->normal);
    double overhang = vec3_length(aside) - settings->spacing;
    if (overhang > 0 && overhang < reach)
        add_equation(sums, arm, vec3_unit(aside), overhang, OVERHANG_WEIGHT * weight * biweight(overhang, reach));
}

static void add_point_pair(pair_sums *sums, vec3 point, vec3 partner)
{
    vec3 from = vec3_subtract(point, sums->pivot), to = vec3_subtract(partner, sums->pivot),
         gap = vec3_subtract(to, from);
    sums->from = vec3_step(sums->from, 1, from);
    sums->to = vec3_step(sums->to, 1, to);
    sums->products[0] = vec3_step(sums->products[0], from.x, to);
    sums->products[1] = vec3_step(sums->products[1], from.y, to);
    sums->products[2] = vec3_step(sums->products[2], from.z, to);
    sums->squares += vec3_dot(gap, gap);
    sums->pairs++;
}

/* Gauss and Newton, solved along the eigenvectors. */
static bool solve_planes(pair_sums *sums, const icp_settings *settings, icp_outcome *outcome, rigid *move)
{
    eigen_system *system = &outcome->stiffness;
    *system = eigen_solve(EIGEN_MAX, sums->normal);
    double step[EIGEN_MAX] = {0};
    for (int k = 0; k < EIGEN_MAX; k++) {
        double along = 0;
        for (int i = 0; i < EIGEN_MAX; i++)
            along += system->vectors[k][i] * sums->gradient[i] / sums->weight;
        system->values[k] /= sums->weight;
        for (int i = 0; i < EIGEN_MAX; i++)
            step[i] -= system->vectors[k][i] * along / (system->values[k] + DAMPING);
    }
    *move = rigid_rotation(vec3_scale(vec3_from(step), 1 / settings->radius), sums->pivot);
    move->origin = vec3_step(move->origin, 1, vec3_from(step + 3));
    return system->values[2] > 1e-9; /* a plane resists three moves, and a line two */
}

static bool solve_points(const pair_sums *sums, rigid *move)
{
    vec3 from = vec3_scale(sums->from, 1.0 / sums->pairs), to = vec3_scale(sums->to, 1.0 / sums->pairs);
    vec3 x = vec3_step(sums->products[0], -from.x, sums->to), y = vec3_step(sums->products[1], -from.y, sums->to),
         z = vec3_step(sums->products[2], -from.z, sums->to);
    bool is_determined = rigid_best_rotation((vec3[]){x, y, z}, move);
    move->origin = vec3_subtract(vec3_step(to, 1, sums->pivot), rigid_rotate(move, vec3_step(from, 1, sums->pivot)));
    return is_determined;
}

bool icp_align(const kd_tree *model, const point_cloud *points, const icp_settings *settings, rigid *pose,
               icp_outcome *outcome)
{
    int partners[ICP_MAX_POINTS];
    memset(partners, -1, points->count * sizeof *partners);
    rigid to_model = rigid_inverse(pose);
    vec3 centroid = {0};
    for (int i = 0; i < points->count; i++)
        centroid = vec3_step(centroid, 1.0 / points->count, points->surfels[i].point);
    *outcome = (icp_outcome){0};
    double reach = settings->reach;
    for (int round = 0; round < settings->max_rounds && !outcome->converged; round++) {
        pair_sums sums = {.pivot = rigid_apply(&to_model, centroid)};
        for (int i = 0, last = -1; i < points->count; i++) {
            if (partners[i] < 0 && round % RETRY_ROUNDS)
                continue;
            vec3 point = rigid_apply(&to_model, points->surfels[i].point),
                 normal = rigid_rotate(&to_model, points->surfels[i].normal);
            partners[i] = kd_tree_nearest(model, point, settings->to_plane ? &normal : NULL, reach + settings->spacing,
                                          round > 0 ? partners[i] : last);
            if ((last = partners[i]) < 0)
                continue;
            if (settings->to_plane)
                add_plane_pair(&sums, settings, reach, point, &model->cloud.surfels[last]);
            else
                add_point_pair(&sums, point, model->cloud.surfels[last].point);
        }
        rigid move;
        if (sums.pairs < ICP_MIN_PAIRS ||
            !(settings->to_plane ? solve_planes(&sums, settings, outcome, &move) : solve_points(&sums, &move)))
            return false;
        to_model = rigid_compose(&move, &to_model);
        double turned = sqrt(MAX(3 - move.x.x - move.y.y - move.z.z, 0));
        double moved =
            vec3_length(vec3_subtract(rigid_apply(&move, sums.pivot), sums.pivot)) + turned * settings->radius;
        outcome->converged = reach <= settings->final_reach && moved < settings->at_rest;
        outcome->pairs = sums.pairs;
        outcome->rmse = sqrt(sums.squares / sums.pairs);
        outcome->pivot = sums.pivot;
        reach = MAX(reach * REACH_DECAY, settings->final_reach);
    }
    *pose = rigid_inverse(&to_model);
    return true;
}
