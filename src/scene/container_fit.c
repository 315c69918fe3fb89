/* Robust point-to-plane ICP against a bin's floor, walls and rim, which are planes. */
#include "geometry/cholesky.h"
#include "scene/container_search.h"

enum { MAX_FIT_POINTS = 6000, RIM_SAMPLES = 20 };
/* Correspondence distances of the iterations, in metres. The noise sets a floor under them. */
static const double DISTANCES[] = {0.02, 0.015, 0.01, 0.008, 0.006, 0.004, 0.004};
static const double DAMPING = 3; /* points' worth, which holds what the view leaves free */

/* The signed distance to the nearest face that the camera can see, and that face's normal. All in the bin's frame. */
static double nearest_face(const container *bin, vec3 eye, vec3 point, double limit, vec3 *normal)
{
    double beyond[] = {fabs(point.x) - container_half_size(bin, 0, point.z),
                       fabs(point.y) - container_half_size(bin, 1, point.z)};
    int axis = beyond[1] > beyond[0];
    double way = copysign(1, axis ? point.y : point.x), out = beyond[axis];
    *normal = (vec3){0, 0, 1};
    if (out < -limit)
        return point.z;
    double best = out > -limit / 4 && out < bin->wall + limit / 4 ? point.z - bin->height : INFINITY;
    vec3 outward =
        vec3_unit((vec3){axis ? 0 : way, axis ? way : 0, (bin->at_floor[axis] - bin->at_rim[axis]) / bin->height});
    double to_wall =
        (vec3_dot(outward, vec3_subtract(eye, point)) < 0 ? out : out - bin->wall) * hypot(outward.x, outward.y);
    if (point.z < limit || point.z > bin->height || fabs(to_wall) > fabs(best))
        return best;
    *normal = outward;
    return to_wall;
}

/* One Gauss-Newton step, with Tukey's weights. Gives the number of inliers before it. */
static int improve(const container_search *search, double limit, container *bin)
{
    double hessian[CHOLESKY_MAX][CHOLESKY_MAX] = {{0}}, step[6] = {0}, lever = MAX(bin->at_rim[0], bin->at_rim[1]);
    vec3 eye = container_point(bin, (vec3){0}), normal;
    int inliers = 0;
    for (int i = 0; i < search->count; i += (search->count / MAX_FIT_POINTS) | 1) {
        vec3 point = container_point(bin, search_point(search, i));
        double residual = nearest_face(bin, eye, point, limit, &normal);
        if (!(fabs(residual) < limit))
            continue;
        vec3 moment = vec3_scale(vec3_cross(point, normal), 1 / lever);
        double row[] = {moment.x, moment.y, moment.z, normal.x, normal.y, normal.z};
        double weight = pow(1 - residual * residual / (limit * limit), 2);
        for (int a = 0; a < 6; a++) {
            step[a] += weight * row[a] * residual;
            for (int b = 0; b <= a; b++)
                hessian[a][b] += weight * row[a] * row[b];
        }
        inliers++;
    }
    for (int a = 0; a < 6; a++)
        hessian[a][a] += DAMPING;
    if (cholesky_solve(6, hessian, step)) {
        rigid change = rigid_rotation(vec3_scale(vec3_from(step), 1 / lever), (vec3){0});
        change.origin = vec3_from(step + 3);
        bin->pose = rigid_compose(&bin->pose, &change);
    }
    return inliers;
}

int container_fit(const container_search *search, container *bin)
{
    double least = 2.5 * noise_total(&search->scene->noise, search->middle.z);
    int inliers = 0;
    for (size_t i = 0; i < COUNT_OF(DISTANCES); i++)
        inliers = improve(search, MAX(DISTANCES[i], least), bin);
    return inliers;
}

/* A sensor wears a thin rim down, so the top of each wall counts too. */
rim_evidence container_check_rim(const container_search *search, const container *bin)
{
    const percept_scene *scene = search->scene;
    rim_evidence evidence = {0};
    for (int i = 0; i < CONTAINER_SIDES * RIM_SAMPLES; i++) {
        int side = i % CONTAINER_SIDES, axis = side / 2, sample = i / CONTAINER_SIDES;
        double along = (2 * (sample + 0.5) / RIM_SAMPLES - 1) * 0.9 * bin->at_floor[!axis];
        bool is_seen = false, is_free = true;
        for (int k = 0; k < 9; k++) {
            double z = bin->height * (1 - 0.15 * (k % 3)), out = container_half_size(bin, axis, z) + bin->wall / 2;
            out = (out + (k < 3 ? -0.7 : k < 6 ? 0 : 0.7) * search->cell) * (side % 2 ? -1 : 1);
            vec3 point = rigid_apply(&bin->pose, (vec3){axis ? along : out, axis ? out : along, z});
            visibility space =
                view_visibility(&scene->view, point, plane_tolerance(&scene->noise, point.z) + search->cell);
            is_seen |= space == SPACE_SURFACE;
            is_free &= space == SPACE_FREE;
        }
        evidence.seen += is_seen / (double)(CONTAINER_SIDES * RIM_SAMPLES);
        evidence.seen_through += is_free / (double)(CONTAINER_SIDES * RIM_SAMPLES);
    }
    return evidence;
}
