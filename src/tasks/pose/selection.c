/* Selects among hypotheses: which pose to report, and whether an alternative fits about as well. */
#include "tasks/pose/search.h"

#include "core/job.h"
#include "core/pool.h"

pose_hypothesis *search_add(pose_search *search, const rigid *pose)
{
    if (search->hypothesis_count == MAX_HYPOTHESES)
        return NULL;
    search->hypotheses[search->hypothesis_count] = (pose_hypothesis){.pose = *pose};
    return &search->hypotheses[search->hypothesis_count++];
}

typedef struct {
    pose_search *search;
    void (*action)(const pose_workspace *workspace, pose_hypothesis *hypothesis);
    int first;
} hypothesis_work;

static void work_on_hypotheses(void *context, pool_part part)
{
    const hypothesis_work *work = context;
    pose_search *search = work->search;
    for (int i = work->first + part.index; i < search->hypothesis_count && !search->job->cancelled; i += part.count) {
        if (!search->hypotheses[i].is_discarded)
            work->action(&search->workspaces[part.index], &search->hypotheses[i]);
    }
}

static void for_each_hypothesis(pose_search *search, int first,
                                void (*action)(const pose_workspace *workspace, pose_hypothesis *hypothesis))
{
    pool_run(search->job->resources.pool, MIN(search->workspace_count, search->hypothesis_count - first),
             work_on_hypotheses, &(hypothesis_work){search, action, first});
}

static bool are_within(const pose_search *search, const pose_hypothesis *a, const pose_hypothesis *b, double diameters)
{
    double limit = diameters * search->object->diameter;
    vec3 gap = vec3_subtract(a->pose.origin, b->pose.origin);
    return vec3_dot(gap, gap) < 25 * limit * limit && pose_distance(search->object, &a->pose, &b->pose) < limit;
}

static void run_coarse_icp(const pose_workspace *workspace, pose_hypothesis *hypothesis)
{
    hypothesis->is_discarded = !hypothesis_coarse_icp(workspace, hypothesis);
}

void search_coarse_icp(pose_search *search, int first)
{
    for_each_hypothesis(search, first, run_coarse_icp);
    int kept = first;
    for (const pose_hypothesis *hypothesis = search->hypotheses + first;
         hypothesis < search->hypotheses + search->hypothesis_count; hypothesis++) {
        bool is_duplicate = hypothesis->is_discarded;
        for (int i = 0; i < kept && !is_duplicate; i++)
            is_duplicate = are_within(search, &search->hypotheses[i], hypothesis, SAME_POSE);
        if (!is_duplicate)
            search->hypotheses[kept++] = *hypothesis;
    }
    search->hypothesis_count = kept;
    for_each_hypothesis(search, first, hypothesis_verify);
}

static pose_hypothesis *best_left(pose_search *search, const pose_hypothesis *near, bool unrefined)
{
    pose_hypothesis *best = NULL;
    for (pose_hypothesis *hypothesis = search->hypotheses; hypothesis < search->hypotheses + search->hypothesis_count;
         hypothesis++) {
        if (!hypothesis->is_discarded && !(unrefined && hypothesis->is_refined) &&
            (!best || hypothesis->score > best->score) &&
            (!near || hypothesis == near || hypotheses_overlap(search->workspaces, near, hypothesis)))
            best = hypothesis;
    }
    return best;
}

/* Runs fine ICP on the hypotheses that overlap the leader and score nearly as well, and gives the best of them. */
static pose_hypothesis *refine_contenders(pose_search *search, pose_hypothesis *leader)
{
    for (int round = 0; round < MAX_FINE_ICP_RUNS; round++) {
        pose_hypothesis *next = best_left(search, leader, true);
        if (!next || next->score < CONTENDING_SHARE * leader->score)
            break;
        next->is_refined = true;
        if (next != leader && are_within(search, leader, next, DISTINCT_POSE) && next->score < leader->score)
            continue;
        pose_hypothesis refined = *next;
        if (hypothesis_fine_icp(search->workspaces, &refined))
            *next = refined;
        hypothesis_verify(search->workspaces, next);
    }
    return best_left(search, leader, false);
}

static void add_perturbed(pose_search *search, const pose_hypothesis *from, const rigid *transform)
{
    pose_hypothesis perturbed = {.pose = rigid_compose(&from->pose, transform)};
    for (int i = 0; i < search->hypothesis_count; i++) {
        if (are_within(search, &search->hypotheses[i], &perturbed, DISTINCT_POSE))
            return;
    }
    search_add(search, &perturbed.pose);
}

/* Adds hypotheses where an alternative is likeliest: the leader rotated about its principal axes, or moved along its
 * weakly constrained directions. */
static void perturb_leader(pose_search *search, const pose_hypothesis *leader)
{
    const percept_object *object = search->object;
    const vec3 axes[] = {object->principal.x, object->principal.y, object->principal.z};
    int first = search->hypothesis_count;
    for (int axis = 0; axis < 3; axis++) {
        double one = object->variances[(axis + 1) % 3], other = object->variances[(axis + 2) % 3];
        for (int quarters = 1; quarters < 4; quarters++) {
            rigid transform = rigid_rotation(vec3_scale(axes[axis], quarters * M_PI_2), object->principal.origin);
            if (quarters == 2 || MIN(one, other) > SIMILAR_VARIANCES * MAX(one, other))
                add_perturbed(search, leader, &transform);
        }
    }
    twist weak[EIGEN_MAX];
    for (int i = hypothesis_weak_directions(object, leader, weak) - 1; i >= 0; i--) {
        for (int sign = -1; sign <= 1; sign += 2) {
            rigid transform = twist_follow(object, leader, weak[i], sign * PERTURBATION * object->diameter);
            add_perturbed(search, leader, &transform);
        }
    }
    search_coarse_icp(search, first);
}

static double chance_score(const pose_search *search, const pose_detection *detection)
{
    double score = MIN(SEARCHED_SCORE + CHANCE_PATCHES / MAX(detection->best.patches, 1), MAX_CHANCE_SCORE);
    int free_rotations = search->object->free_axis_count > 1 ? 3 : search->object->free_axis_count;
    bool slides = detection->best.icp.hessian.values[EIGEN_MAX - 1 - free_rotations] < SLIDING_EIGENVALUE;
    return score + (1 - score) * (detection->alternative_count > 0 || search->object->is_self_similar ? AMBIGUOUS_SHARE
                                  : slides                                                            ? SLIDING_SHARE
                                                                                                      : 0);
}

bool detection_is_acceptable(const pose_search *search, const pose_detection *detection, bool located)
{
    const pose_hypothesis *hypothesis = &detection->best;
    double needed = search->min_score > 0 ? search->min_score
                    : located             ? LOCATED_SCORE
                                          : chance_score(search, detection);
    const pixel_counts *counts = &hypothesis->counts;
    return hypothesis->score >= needed && counts->inliers >= MIN_VISIBLE * counts->rendered &&
           hypothesis->pixels >= MIN_INLIER_PIXELS;
}

/* The worse the best pose fits, the less a small lead means. */
static double min_alternative_score(const pose_hypothesis *best)
{
    return best->score - ALTERNATIVE_GAP - ALTERNATIVE_GAP_PER_MISFIT * (1 - best->score);
}

static void collect_alternatives(pose_search *search, pose_detection *detection)
{
    const pose_hypothesis *best = &detection->best;
    for (pose_hypothesis *next; detection->alternative_count < PERCEPT_MAX_ALTERNATIVES &&
                                (next = best_left(search, best, false)) &&
                                next->score >= min_alternative_score(best);) {
        bool is_new = !are_within(search, best, next, DISTINCT_POSE);
        for (int i = 0; i < detection->alternative_count; i++)
            is_new &= !are_within(search, &detection->alternatives[i], next, DISTINCT_POSE);
        if (is_new)
            detection->alternatives[detection->alternative_count++] = *next;
        next->is_discarded = true;
    }
    for (pose_hypothesis *hypothesis = search->hypotheses; hypothesis < search->hypotheses + search->hypothesis_count;
         hypothesis++)
        hypothesis->is_discarded = hypothesis->is_discarded || hypotheses_overlap(search->workspaces, best, hypothesis);
}

bool search_next_detection(pose_search *search, bool may_improve, pose_detection *detection)
{
    pose_hypothesis *leader = best_left(search, NULL, false);
    if (!leader || leader->score < PROMISING_SCORE)
        return false;
    pose_hypothesis *given = leader;
    for (int round = 0; round < 2; round++) {
        pose_hypothesis *perturbed = leader = refine_contenders(search, leader);
        perturb_leader(search, perturbed);
        if ((leader = refine_contenders(search, leader)) == perturbed)
            break;
    }
    leader = may_improve && leader ? leader : given;
    leader->is_discarded = true;
    *detection = (pose_detection){.best = *leader};
    collect_alternatives(search, detection);
    return true;
}

void detection_prefer_prior(const pose_search *search, const rigid *prior, pose_detection *detection)
{
    for (pose_hypothesis *alternative = detection->alternatives;
         alternative < detection->alternatives + detection->alternative_count; alternative++) {
        if (pose_distance(search->object, prior, &alternative->pose) <
            pose_distance(search->object, prior, &detection->best.pose)) {
            pose_hypothesis nearer = *alternative;
            *alternative = detection->best;
            detection->best = nearer;
        }
    }
}
