/* One pose put to the test: fitted to the scene's points, and then rendered into its depth. */
#ifndef TASKS_POSE_TRIAL_H
#define TASKS_POSE_TRIAL_H

#include "geometry/icp.h"
#include "tasks/pose/object.h"
#include "tasks/pose/scene.h"

enum { CANVAS_SIDE = 144, WITNESSES = 16 };

/* Counts of the canvas's pixels. docs/poses.md gives the formulas that are made of them. */
typedef struct {
    int rendered;
    int agreeing;    /* candidates, measured within the tolerance of the rendered surface */
    int through;     /* measured behind it */
    int unseen;      /* hidden, unmeasured, outside the picture, or no candidates */
    int unexplained; /* candidates that continue the agreeing surface where the model does not */
    double fit, squares;
} pixel_counts;

typedef struct {
    rigid pose; /* from the object's own frame to the camera's */
    icp_outcome fitting;
    pixel_counts counts;
    double score, sunk;
    double seen_score;         /* the same, with nothing taken off for what is unseen */
    double pixels, patches;    /* the agreeing area, in the scene's pixels and in squares of the tolerance */
    vec3 witnesses[WITNESSES]; /* some of the agreeing points */
    bool is_polished, is_spent;
} pose_trial;

/* What one thread needs for its trials. */
typedef struct {
    const percept_object *object;
    pose_scene *scene;
    const point_cloud *cloud;
    depth_canvas canvas;
    uint8_t *states;
    float *measured;
    int *queue, *seeds; /* of the flood: pixels, and for each the agreeing one that it came from */
    surfel *nearby;
} trial_bench;

/* judge.c */
percept_status bench_create(percept_job *job, const percept_object *object, pose_scene *scene, const point_cloud *cloud,
                            trial_bench *bench);

/* How far from the surface a measurement at this z may lie and still agree. */
double agreement_tolerance(const trial_bench *bench, double z);

/* A rough figure of merit from a few points, for ordering guesses. */
double trial_glance(const trial_bench *bench, const rigid *pose);

/* Fills in all that follows from the pose. */
void trial_judge(const trial_bench *bench, pose_trial *trial);

/* Takes the pixels that show the trial's object out of the scene's candidates. */
void trial_claim(const trial_bench *bench, const pose_trial *trial);

/* Whether `other` rests on measurements that `trial` explains too. */
bool trials_compete(const trial_bench *bench, const pose_trial *trial, const pose_trial *other);

typedef struct {
    support_plane plane;
    double lowest; /* the height of the object's lowest point; -INFINITY where there is no plane */
    double sunk;   /* the share of its surface that would be inside the plane */
} footing;

/* footing.c. How a pose stands on the plane that shows most around it. */
footing footing_of(const trial_bench *bench, const rigid *pose);

/* fit.c. These run ICP, and are false if it fails. */
bool trial_settle(const trial_bench *bench, pose_trial *trial);
bool trial_polish(const trial_bench *bench, pose_trial *trial);

/* A move in the object's own frame: a turn about the fitting's pivot, in radii of arc, and a shift. */
typedef struct {
    vec3 turn, shift;
} twist;

static inline bool twist_turns(twist move)
{
    return vec3_length(move.turn) > 0.5 * vec3_length(move.shift);
}

/* The moves that a fitted surface hardly resists, less turns about a declared axis. Gives their number. */
int trial_weak_moves(const percept_object *object, const pose_trial *trial, twist moves[EIGEN_MAX]);

/* Goes along a move until the surface has travelled about this far. */
rigid twist_follow(const percept_object *object, const pose_trial *trial, twist move, double distance);

#endif
