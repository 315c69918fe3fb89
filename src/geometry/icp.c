/* Each iteration transforms the points into the model's frame and sums about their centroid, so the result does not
 * depend on how far either cloud is from its origin. */
#include "geometry/icp.h"

#include "geometry/normal_equations.h"

/* A point with no correspondence seldom gains one and is the slowest to search for, so it is retried only this often.
 */
enum { RETRY_INTERVAL = 4 };
static const double DISTANCE_DECAY = 0.7;
/* A point beyond the model's edge has no residual along the normal, so it gets a tangential one, with this weight. */
static const float OVERHANG_WEIGHT = 0.5F;
/* Levenberg damping keeps noise from driving an unconstrained direction. */
static const double DAMPING = 3e-4;

typedef struct {
    vec3 pivot;
    int correspondences;
    double weight, squares;
    normal_equations equations;   /* for point to plane; its points are measured from the pivot */
    vec3 from, to, covariance[3]; /* for point to point */
} correspondence_sums;

/* Correspondences that wait to be summed: the point, the way to it from its match, and the match's normal. */
typedef struct {
    int count;
    float points[3][RESIDUAL_BATCH], gaps[3][RESIDUAL_BATCH], normals[3][RESIDUAL_BATCH];
} pair_batch;

VECTORISED static void add_point_to_plane(correspondence_sums *sums, float spacing, float max_distance,
                                          pair_batch *pairs)
{
    const int listed = pairs->count, count = (int)round_up(listed, VECTOR_FLOATS);
    residual_batch along = {0}, across = {0};
    float tangents[3][RESIDUAL_BATCH], counted[RESIDUAL_BATCH], squares[RESIDUAL_BATCH];
    for (int i = 0; i < count; i++) {
        vec3f gap = VEC3F_AT(pairs->gaps, i), normal = VEC3F_AT(pairs->normals, i);
        float residual = along.values[i] = vec3f_dot(gap, normal);
        vec3f tangential = vec3f_step(gap, -residual, normal);
        float length = sqrtf(vec3f_dot(tangential, tangential) + 1e-30F),
              overhang = across.values[i] = length - spacing;
        counted[i] = (float)((i < listed) & (fabsf(residual) < max_distance));
        squares[i] = residual * residual;
        along.weights[i] = counted[i] * biweight(residual, max_distance);
        across.weights[i] =
            (float)(overhang > 0) * OVERHANG_WEIGHT * along.weights[i] * biweight(overhang, max_distance);
        VEC3F_STORE(tangents, i, vec3f_scale(tangential, 1 / length));
    }
    normal_equations_add(&sums->equations, pairs->points, pairs->normals, &along, count);
    normal_equations_add(&sums->equations, pairs->points, tangents, &across, count);
    sums->correspondences += (int)vector_dot(counted, counted, count);
    sums->weight += vector_dot(counted, along.weights, count);
    sums->squares += vector_dot(counted, squares, count);
    pairs->count = 0;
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
static bool solve_point_to_plane(correspondence_sums *sums, icp_result *result, rigid *update)
{
    eigen_system *system = &result->hessian;
    *system = eigen_solve(EIGEN_MAX, sums->equations.hessian);
    double step[EIGEN_MAX] = {0};
    for (int k = 0; k < EIGEN_MAX; k++) {
        double along = 0;
        for (int i = 0; i < EIGEN_MAX; i++)
            along += system->vectors[k][i] * sums->equations.gradient[i] / sums->weight;
        system->values[k] /= sums->weight;
        for (int i = 0; i < EIGEN_MAX; i++)
            step[i] -= system->vectors[k][i] * along / (system->values[k] + DAMPING);
    }
    sums->equations.pivot = sums->pivot;
    *update = normal_equations_motion(&sums->equations, step);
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

typedef struct {
    const kd_tree *model;
    const point_cloud *points;
    const icp_settings *settings;
    kd_track tracks[ICP_MAX_POINTS];
    pair_batch pairs;
} alignment;

static void sum_correspondences(alignment *state, const rigid *to_model, int iteration, double max_distance,
                                correspondence_sums *sums)
{
    const icp_settings *settings = state->settings;
    pair_batch *pairs = &state->pairs;
    for (int i = 0, last = -1; i < state->points->count; i++) {
        kd_track *track = &state->tracks[i];
        if (iteration == 0)
            *track = (kd_track){.found = last};
        if (track->found < 0 && iteration % RETRY_INTERVAL)
            continue;
        vec3 point = rigid_apply(to_model, state->points->surfels[i].point),
             normal = rigid_rotate(to_model, state->points->surfels[i].normal);
        kd_tree_follow(state->model, point, settings->to_plane ? &normal : NULL, max_distance + settings->spacing,
                       track);
        if ((last = track->found) < 0)
            continue;
        const surfel *match = &state->model->cloud.surfels[last];
        if (!settings->to_plane) {
            add_point_to_point(sums, point, match->point);
            continue;
        }
        VEC3F_STORE(pairs->points, pairs->count, vec3_narrow(vec3_subtract(point, sums->pivot)));
        VEC3F_STORE(pairs->gaps, pairs->count, vec3_narrow(vec3_subtract(point, match->point)));
        VEC3F_STORE(pairs->normals, pairs->count, vec3_narrow(match->normal));
        if (++pairs->count == RESIDUAL_BATCH)
            add_point_to_plane(sums, (float)settings->spacing, (float)max_distance, pairs);
    }
    if (pairs->count > 0)
        add_point_to_plane(sums, (float)settings->spacing, (float)max_distance, pairs);
}

bool icp_align(const kd_tree *model, const point_cloud *points, const icp_settings *settings, rigid *pose,
               icp_result *result)
{
    alignment state = {model, points, .settings = settings};
    rigid to_model = rigid_inverse(pose);
    vec3 centroid = {0};
    for (int i = 0; i < points->count; i++)
        centroid = vec3_step(centroid, 1.0 / points->count, points->surfels[i].point);
    *result = (icp_result){0};
    double max_distance = settings->max_distance;
    for (int iteration = 0; iteration < settings->max_iterations && !result->converged; iteration++) {
        correspondence_sums sums = {.pivot = rigid_apply(&to_model, centroid), .equations.radius = settings->radius};
        sum_correspondences(&state, &to_model, iteration, max_distance, &sums);
        rigid update;
        if (sums.correspondences < ICP_MIN_CORRESPONDENCES ||
            !(settings->to_plane ? solve_point_to_plane(&sums, result, &update) : solve_point_to_point(&sums, &update)))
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
