/* A pose hypothesis: refined by ICP against the measured points, then verified by rendering it into the depth. */
#ifndef TASKS_POSE_HYPOTHESIS_H
#define TASKS_POSE_HYPOTHESIS_H

#include "core/common.h"
#include "geometry/icp.h"
#include "tasks/pose/object.h"
#include "tasks/pose/search_frame.h"

enum { BUFFER_SIDE = 144, INLIER_SAMPLES = 16 };

/* Counts of the depth buffer's pixels, from which the score is made. */
typedef struct {
    int rendered;
    int inliers;               /* candidates, measured within the tolerance of the rendered surface */
    int free_space_violations; /* measured behind it, so that the sensor saw through the model */
    int occluded;              /* hidden, unmeasured, outside the image, or not candidates */
    int unexplained;           /* candidates that continue the inliers' surface where the model does not */
    double fit, squares;       /* sums over the inliers of 1 - (residual / tolerance)^2, and of residual^2 */
} pixel_counts;

typedef struct {
    rigid pose; /* from the object's own frame to the camera's */
    icp_result icp;
    pixel_counts counts;
    double score, penetration; /* the second as in support_contact */
    double visible_score;      /* the score with no penalty for occlusion */
    double pixels, patches;    /* the inliers' area, in the search frame's pixels and in squares of the tolerance */
    vec3 inlier_samples[INLIER_SAMPLES]; /* evenly chosen, in the camera's frame */
    bool is_refined, is_discarded;
} pose_hypothesis;

/* What one thread needs to refine and verify hypotheses. */
typedef struct {
    const percept_object *object;
    search_frame *frame;
    const point_cloud *cloud;
    depth_buffer buffer;
    uint8_t *states;
    float *measured;
    int *queue, *seeds; /* of the flood fill: pixels, and for each the inlier that it came from */
    surfel *nearby;
} pose_workspace;

/* verify.c */
percept_status pose_workspace_create(percept_job *job, const percept_object *object, search_frame *frame,
                                     const point_cloud *cloud, pose_workspace *workspace);

/* How far from the surface a measurement at this z may lie and still be an inlier, in metres. */
static inline double inlier_tolerance(const pose_workspace *workspace, double z)
{
    const sensor_noise *noise = &workspace->frame->scene->noise;
    return MAX(workspace->frame->tolerance_factor * MIN_INLIER_TOLERANCE * workspace->object->diameter,
               MAX(INLIER_DEVIATIONS * noise_white(noise, z), INLIER_RIPPLE_DEVIATIONS * noise_total(noise, z)));
}

/* A quick score from a few points, for ranking vote peaks. */
double pose_coarse_score(const pose_workspace *workspace, const rigid *pose);

/* Renders the pose, counts its pixels and scores it. */
void hypothesis_verify(const pose_workspace *workspace, pose_hypothesis *hypothesis);

/* Removes the pixels that the hypothesis explains from the candidates. */
void hypothesis_remove_inliers(const pose_workspace *workspace, const pose_hypothesis *hypothesis);

/* Whether `other` has many of its inliers on the surface of `hypothesis`. */
bool hypotheses_overlap(const pose_workspace *workspace, const pose_hypothesis *hypothesis,
                        const pose_hypothesis *other);

typedef struct {
    plane plane;
    double lowest;      /* the height of the object's lowest point; -INFINITY where there is no plane */
    double penetration; /* the share of its surface that would be inside the plane */
} support_contact;

/* support_contact.c. How a pose stands on the plane that has most pixels around it. */
support_contact support_contact_of(const pose_workspace *workspace, const rigid *pose);

/* refine.c. These are false if ICP fails. */
bool hypothesis_coarse_icp(const pose_workspace *workspace, pose_hypothesis *hypothesis);
bool hypothesis_fine_icp(const pose_workspace *workspace, pose_hypothesis *hypothesis);

/* A motion in the object's frame: a rotation about ICP's pivot, scaled by the object's radius, and a translation. */
typedef struct {
    vec3 rotation, translation;
} twist;

static inline bool twist_rotates(twist motion)
{
    return vec3_length(motion.rotation) > 0.5 * vec3_length(motion.translation);
}

/* The directions that ICP's Hessian hardly constrains, less rotations about a declared axis. Gives their number. */
int hypothesis_weak_directions(const percept_object *object, const pose_hypothesis *hypothesis,
                               twist directions[EIGEN_MAX]);

/* The transform that follows a twist until the surface has travelled about this far, in metres. */
rigid twist_follow(const percept_object *object, const pose_hypothesis *hypothesis, twist motion, double distance);

#endif
