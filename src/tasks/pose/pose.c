/* From a frame to instances: track the prior, or else guess, fit and choose, round by round. */
#include "tasks/pose/search.h"

#include "core/job.h"
#include "core/pool.h"

#include <stdlib.h>

enum { MIN_SURFELS = 20, MAX_REFUSALS = 4 };
enum {
    MIN_ANCHORS = 60,
    SURFELS_PER_ANCHOR = 6,
    MAX_ANCHORS = 5000,
    MIN_ROUND = 24,
    GUESSES_PER_TRIAL = 16,
    MAX_ROUND = 120
};
static const double SAME_GUESS = 0.1; /* diameters */
static const double MAX_DIAMETER_OVER_EXTENT = 5, MIN_OBJECT_PIXELS = 14;
static const double TRACKED_SCORE = 0.6;
static const double SPECIMEN_LENIENCY = 2, LOOK_ALIKE_GAP = 0.05;

/* With no prior, a symmetric object is reported in the equivalent pose nearest this turn. It is askew, so that a part
 * that stands square to the axes is not balanced between two. */
static const vec3 REFERENCE_TURN = {0.21, -0.33, 0.27};

const percept_pose_options percept_pose_defaults = {.count = PERCEPT_POSE_DEFAULT_COUNT};

typedef struct {
    pose_search search;
    const percept_pose_options *options;
    rigid camera;    /* in the answer's frame */
    rigid reference; /* in the camera's */
    percept_instances *found;
    double seen_scores[PERCEPT_POSE_MAX_COUNT];
} pose_task;

/* From the object's own frame to the mesh's, which is what users know. */
static rigid of_mesh(const pose_task *task, const rigid *pose)
{
    rigid steady = symmetries_nearest(task->search.object, pose, &task->reference);
    steady.origin = rigid_apply(&steady, vec3_scale(task->search.object->centre, -1));
    return steady;
}

static percept_pose in_answer(const pose_task *task, const rigid *pose)
{
    rigid in_camera = of_mesh(task, pose), answer = rigid_compose(&task->camera, &in_camera);
    return rigid_to_pose(&answer);
}

static void record(pose_task *task, const pose_finding *finding)
{
    const percept_object *object = task->search.object;
    const pose_trial *best = &finding->best;
    rigid in_camera = of_mesh(task, &best->pose), own = rigid_compose(&task->camera, &best->pose);
    task->seen_scores[task->found->count] = best->seen_score;
    percept_instance *instance = &task->found->instances[task->found->count++];
    *instance = (percept_instance){in_answer(task, &best->pose),
                                   rigid_to_pose(&in_camera),
                                   best->score,
                                   sqrt(best->counts.squares / best->counts.agreeing),
                                   (double)best->counts.agreeing / best->counts.rendered,
                                   best->fitting.converged,
                                   .alternative_count = finding->rival_count,
                                   .free_axis_count = object->free_axis_count};
    for (int i = 0; i < finding->rival_count; i++)
        instance->alternatives[i] =
            (percept_scored_pose){in_answer(task, &finding->rivals[i].pose), finding->rivals[i].score};
    twist weak[EIGEN_MAX];
    instance->weak_count = trial_weak_moves(object, best, weak);
    for (int i = 0; i < instance->weak_count; i++) {
        bool turns = twist_turns(weak[i]);
        instance->weak[i] =
            (percept_freedom){turns, rigid_rotate(&own, vec3_unit(turns ? weak[i].turn : weak[i].shift))};
    }
    for (int i = 0; i < object->free_axis_count; i++)
        instance->free_axes[i] = percept_pose_apply(&(percept_pose){.orientation = instance->pose.orientation},
                                                    object->free_axes[i].direction);
    trial_claim(task->search.benches, best);
}

/* Gives the number of instances that the present trials yield. */
static int harvest(pose_task *task)
{
    int before = task->found->count;
    pose_finding finding;
    for (int refused = 0; refused < MAX_REFUSALS && task->found->count < task->options->count &&
                          !task->search.job->cancelled &&
                          search_examine(&task->search, task->options->method == PERCEPT_POSE_PAIRS, &finding);) {
        if (finding_is_acceptable(&task->search, &finding, task->search.scene.masked))
            record(task, &finding);
        else
            refused++;
    }
    return task->found->count - before;
}

static int by_merit(const void *a, const void *b)
{
    double first = ((const pose_guess *)a)->merit, second = ((const pose_guess *)b)->merit;
    return (first < second) - (first > second);
}

/* Adds the best guesses that are left, none close to another, and marks those used or overtaken. */
static void add_guesses(pose_search *search, pose_guess *guesses, int count, int wanted)
{
    double limit = SAME_GUESS * search->object->diameter;
    int first = search->trial_count;
    for (pose_guess *guess = guesses; guess < guesses + count && search->trial_count - first < wanted; guess++) {
        ptrdiff_t at = scene_pixel(&search->scene, guess->anchor);
        bool fresh = guess->merit > 0 && at >= 0 && search->scene.roles[at] == ROLE_CANDIDATE;
        for (int i = first; fresh && i < search->trial_count; i++) {
            const rigid *other = &search->trials[i].pose;
            fresh = vec3_length(vec3_subtract(other->origin, guess->pose.origin)) > 3 * limit ||
                    pose_distance(search->object, other, &guess->pose) > limit;
        }
        if (fresh)
            search_add(search, &guess->pose);
        guess->merit = 0;
    }
    search_settle(search, first);
}

static percept_status search_pairs(pose_task *task)
{
    pose_search *search = &task->search;
    point_cloud voters;
    pose_guess *guesses;
    int count;
    TRY(cloud_downsample(search->job, &search->cloud, search->object->pairs.spacing, &voters));
    TRY(pairs_vote(search->job, &search->object->pairs, &voters,
                   CLAMP(voters.count / SURFELS_PER_ANCHOR, MIN_ANCHORS, MAX_ANCHORS), &guesses, &count));
    for (int i = 0; i < count; i++)
        guesses[i].merit = sqrt(guesses[i].merit) * trial_glance(search->benches, &guesses[i].pose);
    qsort(guesses, count, sizeof *guesses, by_merit);
    TRY(job_end_stage(search->job, "guess"));
    do {
        add_guesses(search, guesses, count, CLAMP(count / GUESSES_PER_TRIAL, MIN_ROUND, MAX_ROUND));
        TRY(job_end_stage(search->job, "fit"));
    } while (harvest(task) > 0 && job_end_stage(search->job, "choose") == PERCEPT_OK &&
             task->found->count < task->options->count);
    return job_end_stage(search->job, "choose");
}

static percept_status sample(pose_search *search, percept_box box, bool located)
{
    search->scene.noise = scene_measure_noise(&search->scene, box);
    if (!located)
        TRY(scene_dismiss_planes(search->job, &search->scene, search->object->diameter));
    TRY(scene_sample(search->job, &search->scene, box, search->object->diameter, &search->cloud));
    return job_end_stage(search->job, "points");
}

/* ICP comes to rest from any start, so only a good score says that the prior was near. */
static percept_status track(pose_task *task)
{
    pose_search *search = &task->search;
    rigid start = task->reference;
    start.origin = rigid_apply(&start, search->object->centre);
    TRY(sample(search, scene_box_around(&search->scene, start.origin, 1.3 * search->object->radius), true));
    search_add(search, &start);
    search_settle(search, 0);
    pose_finding finding;
    if (search_examine(search, true, &finding) && finding_is_acceptable(search, &finding, true) &&
        finding.best.score >= TRACKED_SCORE) {
        search_prefer(search, &start, &finding);
        record(task, &finding);
        task->found->tracked = true;
    }
    search->trial_count = 0;
    return job_end_stage(search->job, "track");
}

static bool is_out_of_scale(const pose_search *search)
{
    double diameter = search->object->diameter;
    return diameter > MAX_DIAMETER_OVER_EXTENT * search->scene.extent ||
           diameter * search->scene.camera.fx <
               MIN_OBJECT_PIXELS * search->scene.range / (search->scene.masked ? 1 : 4);
}

static percept_status run_method(pose_task *task)
{
    if (task->options->method == PERCEPT_POSE_PAIRS)
        return search_pairs(task);
    TRY(search_principal_axes(&task->search));
    TRY(job_end_stage(task->search.job, "fit"));
    harvest(task);
    return job_end_stage(task->search.job, "choose");
}

static percept_status look(pose_task *task)
{
    pose_search *search = &task->search;
    percept_job *job = search->job;
    task->found->reason = search->scene.range > 0 ? PERCEPT_POSE_SCALE_MISMATCH : PERCEPT_POSE_TOO_FEW_POINTS;
    if (search->scene.range == 0 || is_out_of_scale(search))
        return job_end_stage(job, "points");
    search->bench_count = MIN(pool_threads(job->resources.pool), MAX_BENCHES);
    for (int i = 0; i < search->bench_count; i++)
        TRY(bench_create(job, search->object, &search->scene, &search->cloud, &search->benches[i]));
    if (task->options->prior && task->options->count == 1 && task->options->method == PERCEPT_POSE_PAIRS)
        TRY(track(task));
    if (task->found->tracked)
        return PERCEPT_OK;
    TRY(sample(search, search->scene.candidates, search->scene.masked));
    task->found->reason = search->cloud.count < MIN_SURFELS ? PERCEPT_POSE_TOO_FEW_POINTS : PERCEPT_POSE_NO_MATCH;
    if (search->cloud.count < MIN_SURFELS)
        return PERCEPT_OK;
    TRY(run_method(task));
    if (task->found->count > 0 || !search->scene.masked)
        return PERCEPT_OK;
    /* The mask says that it is there, so it may be a specimen that differs from its mesh. */
    search->scene.leniency = SPECIMEN_LENIENCY;
    search->trial_count = 0;
    return run_method(task);
}

/* One sensor sees all true instances about equally well, so one that fits worse than the best is something similar. */
static void drop_look_alikes(const pose_task *task)
{
    percept_instances *found = task->found;
    double best = 0;
    int kept = 0;
    for (int i = 0; i < found->count; i++)
        best = MAX(best, task->seen_scores[i]);
    for (int i = 0; i < found->count; i++) {
        if (task->seen_scores[i] >= best - LOOK_ALIKE_GAP)
            found->instances[kept++] = found->instances[i];
    }
    found->count = kept;
}

static int by_score(const void *a, const void *b)
{
    double first = ((const percept_instance *)a)->score, second = ((const percept_instance *)b)->score;
    return (first < second) - (first > second);
}

percept_status percept_find_poses(percept_job *job, const percept_object *object, const percept_frame *frame,
                                  const percept_pose_options *options, percept_instances *found)
{
    if (options->count < 1 || options->count > PERCEPT_POSE_MAX_COUNT)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "count: expected 1 to %d", PERCEPT_POSE_MAX_COUNT);
    if (!frame->depth.metres)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "depth: a pose needs it");
    TRY(percept_frame_check(job, frame, &(percept_box){0}));
    *found = (percept_instances){.instances = job_alloc(job, options->count, sizeof *found->instances)};
    pose_task task = {{job, object, options->min_score, .trials = job_alloc(job, MAX_TRIALS, sizeof(pose_trial))},
                      options,
                      frame->camera_pose ? rigid_from_pose(frame->camera_pose) : RIGID_IDENTITY,
                      .found = found};
    if (!found->instances || !task.search.trials)
        return job_failure(job);
    rigid reference = options->prior ? rigid_from_pose(options->prior) : rigid_rotation(REFERENCE_TURN, (vec3){0});
    rigid to_camera = rigid_inverse(&task.camera);
    task.reference = rigid_compose(&to_camera, &reference);
    TRY(scene_prepare(job, frame, object->diameter, &task.search.scene));
    TRY(look(&task));
    if (!frame->mask.selected && options->min_score == 0)
        drop_look_alikes(&task);
    qsort(found->instances, found->count, sizeof *found->instances, by_score);
    found->reason = found->count > 0 ? PERCEPT_POSE_FOUND : found->reason;
    return PERCEPT_OK;
}
