/* The pose pipeline, after Drost et al.: Hough voting with point pair features, pose clustering, ICP, and verification
 * against the depth. A good prior is tracked instead. */
#include "tasks/pose/search.h"

#include "core/job.h"
#include "core/pool.h"

#include <stdlib.h>

enum { MIN_SURFELS = 20 };

/* With no prior, a symmetric object is reported in the equivalent pose nearest this rotation vector. It is oblique, so
 * that a part aligned with the axes is not equally near to two. */
static const vec3 REFERENCE_ROTATION = {0.21, -0.33, 0.27};

const percept_pose_options percept_pose_defaults = {.count = PERCEPT_POSE_DEFAULT_COUNT};

typedef struct {
    pose_search search;
    const percept_pose_options *options;
    rigid camera;    /* in the answer's frame */
    rigid reference; /* in the camera's */
    percept_instances *found;
    double visible_scores[PERCEPT_POSE_MAX_COUNT];
} pose_task;

/* From the object's own frame to the mesh's, which is what users know. */
static rigid mesh_pose(const pose_task *task, const rigid *pose)
{
    rigid canonical = symmetries_nearest(task->search.object, pose, &task->reference);
    canonical.origin = rigid_apply(&canonical, vec3_scale(task->search.object->centre, -1));
    return canonical;
}

static percept_pose in_answer(const pose_task *task, const rigid *pose)
{
    rigid in_camera = mesh_pose(task, pose), answer = rigid_compose(&task->camera, &in_camera);
    return rigid_to_pose(&answer);
}

static void add_instance(pose_task *task, const pose_detection *detection)
{
    const percept_object *object = task->search.object;
    const pose_hypothesis *best = &detection->best;
    rigid in_camera = mesh_pose(task, &best->pose), own = rigid_compose(&task->camera, &best->pose);
    task->visible_scores[task->found->count] = best->visible_score;
    percept_instance *instance = &task->found->instances[task->found->count++];
    *instance = (percept_instance){in_answer(task, &best->pose),
                                   rigid_to_pose(&in_camera),
                                   best->score,
                                   sqrt(best->counts.squares / best->counts.inliers),
                                   (double)best->counts.inliers / best->counts.rendered,
                                   best->icp.converged,
                                   .alternative_count = detection->alternative_count,
                                   .free_axis_count = object->free_axis_count};
    for (int i = 0; i < detection->alternative_count; i++)
        instance->alternatives[i] =
            (percept_scored_pose){in_answer(task, &detection->alternatives[i].pose), detection->alternatives[i].score};
    twist weak[EIGEN_MAX];
    instance->weak_count = hypothesis_weak_directions(object, best, weak);
    for (int i = 0; i < instance->weak_count; i++) {
        bool rotates = twist_rotates(weak[i]);
        instance->weak[i] =
            (percept_freedom){rotates, rigid_rotate(&own, vec3_unit(rotates ? weak[i].rotation : weak[i].translation))};
    }
    for (int i = 0; i < object->free_axis_count; i++)
        instance->free_axes[i] = percept_pose_apply(&(percept_pose){.orientation = instance->pose.orientation},
                                                    object->free_axes[i].direction);
    hypothesis_remove_inliers(task->search.workspaces, best);
}

/* Gives the number of instances that the present hypotheses yield. */
static int accept_detections(pose_task *task)
{
    int before = task->found->count;
    pose_detection detection;
    for (int rejected = 0;
         rejected < MAX_REJECTIONS && task->found->count < task->options->count && !task->search.job->cancelled &&
         search_next_detection(&task->search, task->options->method == PERCEPT_POSE_PAIRS, &detection);) {
        if (detection_is_acceptable(&task->search, &detection, task->search.frame.masked))
            add_instance(task, &detection);
        else
            rejected++;
    }
    return task->found->count - before;
}

static int by_peak_score(const void *a, const void *b)
{
    double first = ((const vote_peak *)a)->score, second = ((const vote_peak *)b)->score;
    return (first < second) - (first > second);
}

/* Greedy pose clustering: the best peak left in each cluster becomes a hypothesis. Zeroes the score of each peak that
 * it consumes. */
static void cluster_peaks(pose_search *search, vote_peak *peaks, int count, int wanted)
{
    double limit = POSE_CLUSTER_RADIUS * search->object->diameter;
    int first = search->hypothesis_count;
    for (vote_peak *peak = peaks; peak < peaks + count && search->hypothesis_count - first < wanted; peak++) {
        ptrdiff_t at = view_pixel(&search->frame.view, peak->reference_point);
        bool fresh = peak->score > 0 && at >= 0 && search->frame.roles[at] == ROLE_CANDIDATE;
        for (int i = first; fresh && i < search->hypothesis_count; i++) {
            const rigid *other = &search->hypotheses[i].pose;
            fresh = vec3_length(vec3_subtract(other->origin, peak->pose.origin)) > 3 * limit ||
                    pose_distance(search->object, other, &peak->pose) > limit;
        }
        if (fresh)
            search_add(search, &peak->pose);
        peak->score = 0;
    }
    search_coarse_icp(search, first);
}

static percept_status search_ppf(pose_task *task)
{
    pose_search *search = &task->search;
    point_cloud downsampled;
    vote_peak *peaks;
    int count;
    TRY(cloud_downsample(search->job, &search->cloud, search->object->ppf.spacing, &downsampled));
    TRY(ppf_vote(search->job, &search->object->ppf, &downsampled,
                 CLAMP(downsampled.count / SURFELS_PER_REFERENCE, MIN_REFERENCES, MAX_REFERENCES), &peaks, &count));
    for (int i = 0; i < count; i++)
        peaks[i].score = sqrt(peaks[i].score) * pose_coarse_score(search->workspaces, &peaks[i].pose);
    qsort(peaks, count, sizeof *peaks, by_peak_score);
    TRY(job_end_stage(search->job, "guess"));
    do {
        cluster_peaks(search, peaks, count, CLAMP(count / PEAKS_PER_HYPOTHESIS, MIN_BATCH, MAX_BATCH));
        TRY(job_end_stage(search->job, "fit"));
    } while (accept_detections(task) > 0 && job_end_stage(search->job, "choose") == PERCEPT_OK &&
             task->found->count < task->options->count);
    return job_end_stage(search->job, "choose");
}

static percept_status sample_points(pose_search *search, percept_box box, bool located)
{
    if (!located)
        search_frame_remove_planes(&search->frame, search->object->diameter);
    TRY(search_frame_sample(search->job, &search->frame, box, search->object->diameter, &search->cloud));
    return job_end_stage(search->job, "points");
}

/* ICP converges from any start, so only a good score says that the prior was near. */
static percept_status track(pose_task *task)
{
    pose_search *search = &task->search;
    rigid start = task->reference;
    start.origin = rigid_apply(&start, search->object->centre);
    TRY(sample_points(search, search_frame_box_around(&search->frame, start.origin, 1.3 * search->object->radius),
                      true));
    search_add(search, &start);
    search_coarse_icp(search, 0);
    pose_detection detection;
    if (search_next_detection(search, true, &detection) && detection_is_acceptable(search, &detection, true) &&
        detection.best.score >= TRACKED_SCORE) {
        detection_prefer_prior(search, &start, &detection);
        add_instance(task, &detection);
        task->found->tracked = true;
    }
    search->hypothesis_count = 0;
    return job_end_stage(search->job, "track");
}

static bool is_out_of_scale(const pose_search *search)
{
    double diameter = search->object->diameter;
    return diameter > MAX_DIAMETER_OVER_EXTENT * search->frame.extent ||
           diameter * search->frame.view.camera.fx <
               MIN_DIAMETER_PIXELS * search->frame.range / (search->frame.masked ? 1 : 4);
}

static percept_status run_method(pose_task *task)
{
    if (task->options->method == PERCEPT_POSE_PAIRS)
        return search_ppf(task);
    TRY(search_principal_axes(&task->search));
    TRY(job_end_stage(task->search.job, "fit"));
    accept_detections(task);
    return job_end_stage(task->search.job, "choose");
}

static percept_status find_instances(pose_task *task)
{
    pose_search *search = &task->search;
    percept_job *job = search->job;
    task->found->reason = search->frame.range > 0 ? PERCEPT_POSE_SCALE_MISMATCH : PERCEPT_POSE_TOO_FEW_POINTS;
    if (search->frame.range == 0 || is_out_of_scale(search))
        return job_end_stage(job, "points");
    search->workspace_count = MIN(pool_threads(job->resources.pool), MAX_WORKSPACES);
    for (int i = 0; i < search->workspace_count; i++)
        TRY(pose_workspace_create(job, search->object, &search->frame, &search->cloud, &search->workspaces[i]));
    if (task->options->prior && task->options->count == 1 && task->options->method == PERCEPT_POSE_PAIRS)
        TRY(track(task));
    if (task->found->tracked)
        return PERCEPT_OK;
    TRY(sample_points(search, search->frame.candidates, search->frame.masked));
    task->found->reason = search->cloud.count < MIN_SURFELS ? PERCEPT_POSE_TOO_FEW_POINTS : PERCEPT_POSE_NO_MATCH;
    if (search->cloud.count < MIN_SURFELS)
        return PERCEPT_OK;
    TRY(run_method(task));
    if (task->found->count > 0 || !search->frame.masked)
        return PERCEPT_OK;
    /* The mask says that the object is there, so try again in case it differs from its mesh. */
    search->frame.tolerance_factor = MASKED_RETRY_TOLERANCE;
    search->hypothesis_count = 0;
    return run_method(task);
}

/* One sensor sees all true instances about equally well, so one that fits worse than the best is something similar. */
static void drop_look_alikes(const pose_task *task)
{
    percept_instances *found = task->found;
    double best = 0;
    int kept = 0;
    for (int i = 0; i < found->count; i++)
        best = MAX(best, task->visible_scores[i]);
    for (int i = 0; i < found->count; i++) {
        if (task->visible_scores[i] >= best - LOOK_ALIKE_GAP)
            found->instances[kept++] = found->instances[i];
    }
    found->count = kept;
}

static int by_score(const void *a, const void *b)
{
    double first = ((const percept_instance *)a)->score, second = ((const percept_instance *)b)->score;
    return (first < second) - (first > second);
}

static percept_status search_in(percept_job *job, const percept_object *object, const percept_frame *frame,
                                const percept_pose_options *options, percept_instances *found)
{
    *found = (percept_instances){.instances = job_alloc(job, options->count, sizeof *found->instances)};
    pose_task task = {
        {job, object, options->min_score, .hypotheses = job_alloc(job, MAX_HYPOTHESES, sizeof(pose_hypothesis))},
        options,
        frame->camera_pose ? rigid_from_pose(frame->camera_pose) : RIGID_IDENTITY,
        .found = found};
    if (!found->instances || !task.search.hypotheses)
        return job_failure(job);
    rigid reference = options->prior ? rigid_from_pose(options->prior) : rigid_rotation(REFERENCE_ROTATION, (vec3){0});
    rigid to_camera = rigid_inverse(&task.camera);
    task.reference = rigid_compose(&to_camera, &reference);
    TRY(search_frame_prepare(job, frame, object->diameter, &task.search.frame));
    TRY(find_instances(&task));
    if (!frame->mask.selected && options->min_score == 0)
        drop_look_alikes(&task);
    qsort(found->instances, found->count, sizeof *found->instances, by_score);
    found->reason = found->count > 0 ? PERCEPT_POSE_FOUND : found->reason;
    return PERCEPT_OK;
}

percept_status percept_find_poses(percept_job *job, const percept_object *object, const percept_frame *frame,
                                  const percept_pose_options *options, percept_instances *found)
{
    if (options->count < 1 || options->count > PERCEPT_POSE_MAX_COUNT)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "count: expected 1 to %d", PERCEPT_POSE_MAX_COUNT);
    if (!frame->depth.metres)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "depth: a pose needs it");
    const percept_class_hint *hint = &options->hint;
    percept_frame own = *frame;
    TRY(percept_scene_attach(job, &own));
    if (hint->model && frame->image.rgb && !frame->mask.selected) {
        TRY(percept_segment_mask(job, hint->model, frame, hint->label, &own.mask));
        TRY(search_in(job, object, &own, options, found));
        found->used_hint = true;
        if (found->count > 0 || !hint->may_miss)
            return PERCEPT_OK;
        own.mask = frame->mask;
    }
    return search_in(job, object, &own, options, found);
}
