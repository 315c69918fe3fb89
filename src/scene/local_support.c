#include "scene/support.h"

#include "core/statistics.h"
#include "geometry/plane_sums.h"

enum { GRID = 24, TRIALS = 48, MAX_VOTERS = 200, MAX_REFITS = 10, MIN_POINTS = 20 };
/* Shares of a box's points: for a plane to count as showing there, and to be fitted afresh. */
static const double MIN_PRESENCE = 0.03, MIN_SHARE = 0.2;
static const double WARP = 0.025; /* radians by which a sensor may tilt one part of a table */
/* In deviations: the points that are fitted, and those that tell the spread. The first is narrow, so that the plane
 * settles on the densest level and does not climb into thin objects. */
static const double FIT_BAND = 1.8, SPREAD_BAND = 3;
static const double MIN_SPREAD = 0.15, MAX_SPREAD = 1.3; /* of the tolerance for lying on a plane */

/* A patch may straddle two levels, such as a floor and the flat parts on it. RANSAC with a narrow band, on the points
 * near the patch's plane, finds the level that has the most points on it and the fewest under it. */
static plane densest_level(const sensor_noise *noise, plane patch, const vec3 *points, int count)
{
    vec3 voters[MAX_VOTERS];
    double bands[MAX_VOTERS] = {0};
    int kept = 0, best_score = 0;
    for (int i = 0, stride = (count / MAX_VOTERS + 1) | 1; i < count; i += stride) {
        double tolerance = plane_tolerance(noise, points[i].z);
        voters[kept] = points[i];
        bands[kept] = FIT_BAND * MIN_SPREAD * tolerance;
        kept += fabs(height_above(&patch, points[i])) < 2 * tolerance;
    }
    plane best = patch;
    uint64_t seed = 1;
    for (int trial = 0; trial < TRIALS && kept >= MIN_POINTS; trial++) {
        vec3 corners[3];
        for (int i = 0; i < 3; i++)
            corners[i] = voters[random_next(&seed) % kept];
        vec3 normal =
            vec3_unit(vec3_cross(vec3_subtract(corners[1], corners[0]), vec3_subtract(corners[2], corners[0])));
        normal = vec3_scale(normal, copysign(1, vec3_dot(normal, patch.normal)));
        plane level = trial == 0 ? patch : (plane){normal, -vec3_dot(normal, corners[0])};
        int score = 0;
        for (int i = 0; i < kept; i++) {
            double height = height_above(&level, voters[i]);
            score += 2 * (fabs(height) < bands[i]) - (height < -3 * bands[i]);
        }
        if (score > best_score && vec3_dot(level.normal, patch.normal) > PARALLEL) {
            best_score = score;
            best = level;
        }
    }
    return best;
}

support_plane support_refit(const sensor_noise *noise, plane surface, const vec3 *points, int count)
{
    double scale = MIN_SPREAD, spread = noise->total, range = noise->range;
    surface = densest_level(noise, surface, points, count);
    for (int round = 0, before = 0; round < MAX_REFITS; round++) {
        plane_sums sums = {0};
        double squares[2] = {0}, counts[2] = {0};
        vec3 abc;
        for (const vec3 *point = points; point < points + count; point++) {
            double height = height_above(&surface, *point) / plane_tolerance(noise, point->z), w = 1 / point->z;
            if (fabs(height) > SPREAD_BAND * scale)
                continue;
            counts[height > 0]++;
            squares[height > 0] += height * height;
            if (fabs(height) < FIT_BAND * scale)
                plane_sums_add(&sums, point->x * w, point->y * w, w);
        }
        if (sums.count < MIN_POINTS || !plane_sums_solve(&sums, &abc, &(double){0}))
            break;
        /* Objects above it, or a step below it, widen only one side. */
        double measured = sqrt(MIN(squares[0] / MAX(counts[0], 1), squares[1] / MAX(counts[1], 1)));
        range = sums.count / sums.w;
        spread = measured * plane_tolerance(noise, range);
        surface = plane_from_inverse_depth(abc);
        scale = CLAMP(measured, MIN_SPREAD, MAX_SPREAD);
        if (fabs(sums.count - before) < 0.005 * sums.count)
            break;
        before = (int)sums.count;
    }
    /* Noise lies along the rays, so less of it shows as height on a plane that is seen at a slant. */
    double white = MIN(noise_white(noise, range) * MIN(surface.offset / range, 1), spread);
    return (support_plane){surface, white, sqrt(spread * spread - white * white), SUPPORT_SEEN};
}

static bool boxes_meet(percept_box a, percept_box b)
{
    return a.u < b.u + b.width && b.u < a.u + a.width && a.v < b.v + b.height && b.v < a.v + a.height;
}

/* The patch with the most votes among those that are turned from the frame's support by less than a cosine. Gives the
 * number of points on it. */
static int best_plane(const percept_scene *scene, percept_box box, const vec3 *points, int count, double cosine,
                      plane *best)
{
    int best_score = 0, best_on = 0;
    for (int i = scene->support.kind == SUPPORT_SEEN ? 0 : 1; i <= scene->planes.count; i++) {
        const planar_patch *patch = &scene->planes.patches[i];
        const plane *surface = i ? &patch->plane : &scene->support.plane;
        if (i && (!boxes_meet(box, patch->box) || patch->area < MIN_SUPPORT_WIDTH * MIN_SUPPORT_WIDTH ||
                  vec3_dot(surface->normal, scene->support.plane.normal) < cosine))
            continue;
        int score = 0, on = 0;
        for (int k = 0; k < count; k++) {
            int vote = support_vote(&scene->noise, surface, points[k]);
            score += vote;
            on += vote > 0;
        }
        if (score > best_score) {
            best_score = score;
            best_on = on;
            *best = *surface;
        }
    }
    return best_on;
}

/* Ripple tilts a small fit, so its normal is drawn towards the frame's, as far as the ripple can explain. */
static void steady_normal(const percept_scene *scene, percept_box box, vec3 inside, support_plane *local)
{
    vec3 pivot = vec3_step(inside, -height_above(&local->plane, inside), local->plane.normal);
    double tilt = 3 * local->ripple * scene->view.camera.fx / (MIN(box.width, box.height) * inside.z);
    vec3 normal = vec3_unit(vec3_step(local->plane.normal, pow(tilt / WARP, 2), scene->support.plane.normal));
    local->plane = (plane){normal, -vec3_dot(normal, pivot)};
}

support_plane support_within(const percept_scene *scene, percept_box box)
{
    vec3 points[GRID * GRID];
    double heights[GRID * GRID];
    int count = 0;
    for (int row = 0; row < GRID; row++) {
        for (int column = 0; column < GRID; column++)
            count += view_sample(&scene->view, box.u + (column + 0.5) * box.width / GRID - 0.5,
                                 box.v + (row + 0.5) * box.height / GRID - 0.5, &points[count]);
    }
    if (count < MIN_POINTS)
        return scene->support;
    for (int i = 0; i < count; i++)
        heights[i] = height_above(&scene->support.plane, points[i]);
    /* In a heap the nearest plane may be a wall or the side of a box, so only a level one will do, unless the place is
     * nowhere near the frame's support. */
    plane own;
    int on = best_plane(scene, box, points, count, PARALLEL, &own);
    double height = median(heights, count);
    bool is_elsewhere = on < MIN_PRESENCE * count && !scene->trusts_up && !(height > 0 && height < MAX_OBJECT_HEIGHT);
    if (is_elsewhere)
        on = best_plane(scene, box, points, count, -1, &own);
    if (on < MIN_SHARE * count)
        return scene->support;
    support_plane local = support_refit(&scene->noise, own, points, count);
    if (is_elsewhere)
        return local;
    if (vec3_dot(local.plane.normal, scene->support.plane.normal) < PARALLEL)
        return scene->support;
    vec3 middle = {0};
    for (int i = 0; i < count; i++)
        middle = vec3_step(middle, 1.0 / count, points[i]);
    if (scene->support.kind == SUPPORT_SEEN)
        steady_normal(scene, box, middle, &local);
    return local;
}
