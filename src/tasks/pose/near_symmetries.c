/* Finds the transforms that put most of an object's surface back on itself: a shift by one fin of a heat sink, or the
 * swap of a bracket's two legs. They lead from a pose to those that are most easily mistaken for it. The model votes
 * against itself, and the peaks that overlap best are kept. */
#include "core/job.h"
#include "geometry/icp.h"
#include "tasks/pose/object.h"

#include <stdlib.h>

enum { REFERENCES = 192, PEAKS = REFERENCES * PEAKS_PER_VOTE, MAX_REFINED = 60 };
static const double MIN_SURFACE_OVERLAP = 0.5, OVERLAP_DISTANCE = 0.015; /* the second in diameters */

typedef struct {
    rigid transform;
    double overlap;
} self_match;

static double overlap(const percept_object *object, const rigid *transform, double distance, int stride)
{
    int count = 0;
    for (int i = 0; i < object->sparse.count; i += stride) {
        vec3 normal = rigid_rotate(transform, object->sparse.surfels[i].normal);
        count += kd_tree_nearest(&object->fine, rigid_apply(transform, object->sparse.surfels[i].point), &normal,
                                 distance * object->diameter, -1) >= 0;
    }
    return (double)count * stride / object->sparse.count;
}

static int by_overlap(const void *a, const void *b)
{
    double first = ((const self_match *)a)->overlap, second = ((const self_match *)b)->overlap;
    return (first < second) - (first > second);
}

/* Moves the best distinct ones to the front, and gives their number. */
static int keep_distinct(const percept_object *object, self_match *matches, int count, int most)
{
    const rigid identity = RIGID_IDENTITY;
    int kept = 0;
    qsort(matches, count, sizeof *matches, by_overlap);
    for (int i = 0; i < count && kept < most && matches[i].overlap > MIN_SURFACE_OVERLAP; i++) {
        bool is_new = true;
        for (int k = 0; k <= kept && is_new; k++)
            is_new = !poses_within(object, &object->shape_symmetries, k < kept ? &matches[k].transform : &identity,
                                   &matches[i].transform, SAME_POSE / 2 * object->diameter);
        matches[kept] = is_new ? matches[i] : matches[kept];
        kept += is_new;
    }
    return kept;
}

/* Each reference point is paired with what a camera could see along with it. */
static void vote_against_itself(const percept_object *object, const surfel **partners, ppf_accumulator *accumulator,
                                self_match *matches)
{
    const point_cloud *cloud = &object->ppf.cloud;
    for (int i = 0; i < REFERENCES; i++) {
        const surfel *reference = &object->sparse.surfels[(int64_t)i * object->sparse.count / REFERENCES];
        int count = 0;
        for (const surfel *other = cloud->surfels; other < cloud->surfels + cloud->count; other++) {
            partners[count] = other;
            count += vec3_dot(other->normal, reference->normal) > -0.2;
        }
        vote_peak peaks[PEAKS_PER_VOTE] = {0};
        ppf_begin(&object->ppf, reference, accumulator);
        ppf_cast_votes(&object->ppf, partners, count, accumulator);
        ppf_find_peaks(&object->ppf, accumulator, peaks);
        for (int k = 0; k < PEAKS_PER_VOTE; k++)
            *matches++ = (self_match){peaks[k].pose,
                                      peaks[k].votes ? overlap(object, &peaks[k].pose, 3 * OVERLAP_DISTANCE, 6) : 0};
    }
}

percept_status object_find_near_symmetries(percept_job *job, percept_object *object)
{
    self_match *matches = job_alloc(job, PEAKS, sizeof *matches);
    ppf_accumulator *accumulator = job_zeroed(job, 1, sizeof *accumulator);
    const surfel **partners = job_alloc(job, object->ppf.cloud.count, sizeof(const surfel *));
    if (!matches || !accumulator || !partners)
        return job_failure(job);
    vote_against_itself(object, partners, accumulator, matches);
    int count = keep_distinct(object, matches, PEAKS, MAX_REFINED);
    double diameter = object->diameter;
    icp_settings settings = {
        true, 0.05 * diameter, OVERLAP_DISTANCE * diameter, FINE_SPACING * diameter, object->radius, 1e-3 * diameter,
        10};
    for (int i = 0; i < count; i++) {
        icp_result result;
        icp_align(&object->fine, &object->sparse, &settings, &matches[i].transform, &result);
        matches[i].overlap = overlap(object, &matches[i].transform, OVERLAP_DISTANCE, 1);
    }
    count = keep_distinct(object, matches, count, MAX_NEAR_SYMMETRIES / 2);
    for (int i = 0; i < count; i++) {
        object->near_symmetries[object->near_symmetry_count++] = matches[i].transform;
        object->near_symmetries[object->near_symmetry_count++] = rigid_inverse(&matches[i].transform);
    }
    return job_check(job);
}
