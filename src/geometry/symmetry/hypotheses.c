/* A symmetry keeps the centroid in place, so it is fixed by where it takes two other points. Every pair of surfels that
 * makes the same triangle with the centroid as two outlying anchors do is a hypothesis. This needs no principal axes,
 * which a cube or a gear does not have. */
#include "geometry/symmetry/hypotheses.h"

#include <stdlib.h>

enum { MAX_MATCHES = 400, MAX_COARSE = 20000, MAX_REFINED = 150, COARSE_SURFELS = 100 };
/* In diameters: how far apart an anchor's matches are, how unlike the triangles may be, and the coarse score's cap on
 * each distance and on their mean. */
static const double MATCH_SPACING = 0.025, MATCH_SLACK = 0.03, COARSE_CAP = 0.08, MAX_COARSE_MEAN = 0.03;
static const double ICP_BASIN = 0.12; /* radians */

typedef struct {
    vec3 offsets[MAX_MATCHES]; /* from the centroid */
    int count;
} anchor_matches;

/* From the centroid to the surfel farthest from it or, given a unit vector, from the line through it. */
static vec3 find_anchor(const symmetry_fit *fit, vec3 line)
{
    const point_cloud *cloud = &fit->surfels->cloud;
    vec3 anchor = {0};
    double most = 0;
    for (int i = 0; i < cloud->count; i++) {
        vec3 offset = vec3_subtract(cloud->surfels[i].point, fit->principal.origin);
        double distance = vec3_length(vec3_step(offset, -vec3_dot(offset, line), line));
        anchor = distance > most ? offset : anchor;
        most = MAX(most, distance);
    }
    return anchor;
}

/* The likest distances come first, so that the tips of corners and teeth are among the matches. */
static void match_anchor(const symmetry_fit *fit, vec3 anchor, double spacing, anchor_matches *matches)
{
    const point_cloud *cloud = &fit->surfels->cloud;
    matches->count = 0;
    for (int thirds = 1; thirds <= 3; thirds++) {
        for (int i = 0; i < cloud->count && matches->count < MAX_MATCHES; i++) {
            vec3 offset = vec3_subtract(cloud->surfels[i].point, fit->principal.origin);
            bool is_new = fabs(vec3_length(offset) - vec3_length(anchor)) < thirds * MATCH_SLACK * fit->diameter / 3;
            for (int k = 0; k < matches->count && is_new; k++)
                is_new = vec3_length(vec3_subtract(offset, matches->offsets[k])) > spacing;
            if (is_new)
                matches->offsets[matches->count++] = offset;
        }
    }
}

/* Widens the spacing until the matches cover all that they should. */
static void cover_with_matches(const symmetry_fit *fit, vec3 anchor, anchor_matches *matches)
{
    double spacing = MATCH_SPACING * fit->diameter;
    do {
        match_anchor(fit, anchor, spacing, matches);
        spacing *= 1.5;
    } while (matches->count == MAX_MATCHES);
}

static rigid frame_of(const symmetry_fit *fit, vec3 first, vec3 second)
{
    vec3 x = vec3_unit(first), z = vec3_unit(vec3_cross(first, second));
    return (rigid){x, vec3_cross(z, x), z, fit->principal.origin};
}

static double coarse_residual(const symmetry_fit *fit, const rigid *transform)
{
    double mean = 0, cap = COARSE_CAP * fit->diameter;
    /* A prime stride visits the whole surface early, so that a poor hypothesis ends soon. */
    for (int i = 0; i < COARSE_SURFELS && mean * COARSE_SURFELS <= MAX_COARSE_MEAN * MIN(i + 10, COARSE_SURFELS); i++) {
        const surfel *sample = &fit->sparse.surfels[i * 619 % fit->sparse.count];
        vec3 point = rigid_apply(transform, sample->point), normal = rigid_rotate(transform, sample->normal);
        int nearest = kd_tree_nearest(fit->surfels, point, &normal, cap, -1);
        mean += (nearest < 0 ? cap : vec3_length(vec3_subtract(point, fit->surfels->cloud.surfels[nearest].point))) /
                fit->diameter / COARSE_SURFELS;
        if (i + 1 == COARSE_SURFELS)
            return mean;
    }
    return INFINITY;
}

static int propose(const symmetry_fit *fit, symmetry_hypothesis *hypotheses)
{
    vec3 first = find_anchor(fit, (vec3){0}), second = find_anchor(fit, vec3_unit(first));
    anchor_matches firsts, seconds;
    cover_with_matches(fit, first, &firsts);
    cover_with_matches(fit, second, &seconds);
    rigid frame = frame_of(fit, first, second), to_frame = rigid_inverse(&frame);
    double side = vec3_length(vec3_subtract(first, second)), area = vec3_length(vec3_cross(first, second));
    int count = 0;
    for (int i = 0; i < firsts.count * seconds.count && count < MAX_COARSE; i++) {
        vec3 a = firsts.offsets[i % firsts.count], b = seconds.offsets[i / firsts.count];
        if (fabs(vec3_length(vec3_subtract(a, b)) - side) > MATCH_SLACK * fit->diameter ||
            vec3_length(vec3_cross(a, b)) <= area / 2)
            continue;
        frame = frame_of(fit, a, b);
        hypotheses[count].transform = rigid_compose(&frame, &to_frame);
        hypotheses[count].residual = coarse_residual(fit, &hypotheses[count].transform);
        count += hypotheses[count].residual <= MAX_COARSE_MEAN;
    }
    return count;
}

static int compare_residuals(const void *a, const void *b)
{
    double one = ((const symmetry_hypothesis *)a)->residual, other = ((const symmetry_hypothesis *)b)->residual;
    return (one > other) - (one < other);
}

percept_status symmetry_hypotheses(const symmetry_fit *fit, symmetry_hypothesis **hypotheses, int *count)
{
    symmetry_hypothesis *coarse = job_alloc(fit->job, MAX_COARSE, sizeof *coarse);
    rigid *visited = job_alloc(fit->job, 2 * MAX_REFINED + 1, sizeof *visited);
    if (!(*hypotheses = job_alloc(fit->job, MAX_REFINED, sizeof **hypotheses)) || !coarse || !visited)
        return job_failure(fit->job);
    int proposed = propose(fit, coarse), visits = 1;
    qsort(coarse, proposed, sizeof *coarse, compare_residuals);
    visited[0] = RIGID_IDENTITY;
    *count = 0;
    for (int i = 0; i < proposed && visits < 2 * MAX_REFINED; i++) {
        rigid transform = coarse[i].transform;
        bool is_new = true;
        for (int k = 0; k < visits && is_new; k++)
            is_new = rotation_between(&transform, &visited[k]) > ICP_BASIN;
        if (!is_new)
            continue;
        double residual = symmetry_refine(fit, &transform, &(icp_result){0})
                              ? symmetry_measure(fit, &transform, SOME_SURFELS).mean
                              : INFINITY;
        visited[visits++] = coarse[i].transform;
        visited[visits++] = transform;
        if (residual < INFINITY && rotation_between(&transform, &RIGID_IDENTITY) > ICP_BASIN)
            (*hypotheses)[(*count)++] = (symmetry_hypothesis){transform, residual};
        TRY(job_check(fit->job));
    }
    qsort(*hypotheses, *count, sizeof **hypotheses, compare_residuals);
    job_release(fit->job, coarse);
    job_release(fit->job, visited);
    return PERCEPT_OK;
}
