/* Decides among trials: which pose to give, and whether another fits about as well. */
#include "tasks/pose/search.h"

#include "core/job.h"
#include "core/pool.h"

enum { MAX_POLISHED = 8, MIN_PIXELS = 150 };
/* Distances between poses, in diameters. */
static const double SAME = 0.03, DISTINCT = 0.08, PROBE = 0.18;
static const double PROMISING_SCORE = 0.3, CONTENDING_SHARE = 0.75;
static const double LOCATED_SCORE = 0.45, MIN_VISIBLE = 0.2;
/* Where nothing says that the object is there, a pose must beat what clutter scores by chance. That is more for a small
 * area, and for a plain shape, which is one that fits in several ways or slides easily. Those two close these shares
 * of what is left to a perfect score. */
static const double SEARCHED_SCORE = 0.65, CHANCE_PATCHES = 5, MAX_CHANCE_SCORE = 0.9;
static const double AMBIGUOUS_SHARE = 0.5, SLIDING_SHARE = 0.3, SLIDING_STIFFNESS = 0.012;
static const double RIVAL_GAP = 0.02, RIVAL_GAP_PER_MISFIT = 0.2;
static const double SIMILAR_VARIANCES = 0.6;

pose_trial *search_add(pose_search *search, const rigid *pose)
{
    if (search->trial_count == MAX_TRIALS)
        return NULL;
    search->trials[search->trial_count] = (pose_trial){.pose = *pose};
    return &search->trials[search->trial_count++];
}

typedef struct {
    pose_search *search;
    void (*action)(const trial_bench *bench, pose_trial *trial);
    int first;
} trial_work;

static void work_on_trials(void *context, pool_part part)
{
    const trial_work *work = context;
    pose_search *search = work->search;
    for (int i = work->first + part.index; i < search->trial_count && !search->job->cancelled; i += part.count) {
        if (!search->trials[i].is_spent)
            work->action(&search->benches[part.index], &search->trials[i]);
    }
}

static void for_trials(pose_search *search, int first, void (*action)(const trial_bench *bench, pose_trial *trial))
{
    pool_run(search->job->resources.pool, MIN(search->bench_count, search->trial_count - first), work_on_trials,
             &(trial_work){search, action, first});
}

static bool are_within(const pose_search *search, const pose_trial *a, const pose_trial *b, double diameters)
{
    double limit = diameters * search->object->diameter;
    vec3 gap = vec3_subtract(a->pose.origin, b->pose.origin);
    return vec3_dot(gap, gap) < 25 * limit * limit && pose_distance(search->object, &a->pose, &b->pose) < limit;
}

static void settle(const trial_bench *bench, pose_trial *trial)
{
    trial->is_spent = !trial_settle(bench, trial);
}

void search_settle(pose_search *search, int first)
{
    for_trials(search, first, settle);
    int kept = first;
    for (const pose_trial *trial = search->trials + first; trial < search->trials + search->trial_count; trial++) {
        bool repeats = trial->is_spent;
        for (int i = 0; i < kept && !repeats; i++)
            repeats = are_within(search, &search->trials[i], trial, SAME);
        if (!repeats)
            search->trials[kept++] = *trial;
    }
    search->trial_count = kept;
    for_trials(search, first, trial_judge);
}

static pose_trial *best_left(pose_search *search, const pose_trial *near, bool unpolished)
{
    pose_trial *best = NULL;
    for (pose_trial *trial = search->trials; trial < search->trials + search->trial_count; trial++) {
        if (!trial->is_spent && !(unpolished && trial->is_polished) && (!best || trial->score > best->score) &&
            (!near || trial == near || trials_compete(search->benches, near, trial)))
            best = trial;
    }
    return best;
}

/* Polishes the trials that compete with the leader and are not far behind, and gives the best of them. */
static pose_trial *polish_contenders(pose_search *search, pose_trial *leader)
{
    for (int round = 0; round < MAX_POLISHED; round++) {
        pose_trial *next = best_left(search, leader, true);
        if (!next || next->score < CONTENDING_SHARE * leader->score)
            break;
        next->is_polished = true;
        if (next != leader && are_within(search, leader, next, DISTINCT) && next->score < leader->score)
            continue;
        pose_trial polished = *next;
        if (trial_polish(search->benches, &polished))
            *next = polished;
        trial_judge(search->benches, next);
    }
    return best_left(search, leader, false);
}

static void probe(pose_search *search, const pose_trial *from, const rigid *move)
{
    pose_trial probed = {.pose = rigid_compose(&from->pose, move)};
    for (int i = 0; i < search->trial_count; i++) {
        if (are_within(search, &search->trials[i], &probed, DISTINCT))
            return;
    }
    search_add(search, &probed.pose);
}

/* Tries where a rival is likeliest: the object turned over about its principal axes, or moved where it is weak. */
static void probe_around(pose_search *search, const pose_trial *leader)
{
    const percept_object *object = search->object;
    const vec3 axes[] = {object->principal.x, object->principal.y, object->principal.z};
    int first = search->trial_count;
    for (int axis = 0; axis < 3; axis++) {
        double one = object->variances[(axis + 1) % 3], other = object->variances[(axis + 2) % 3];
        for (int quarters = 1; quarters < 4; quarters++) {
            rigid move = rigid_rotation(vec3_scale(axes[axis], quarters * M_PI_2), object->principal.origin);
            if (quarters == 2 || MIN(one, other) > SIMILAR_VARIANCES * MAX(one, other))
                probe(search, leader, &move);
        }
    }
    twist weak[EIGEN_MAX];
    for (int i = trial_weak_moves(object, leader, weak) - 1; i >= 0; i--) {
        for (int sign = -1; sign <= 1; sign += 2) {
            rigid move = twist_follow(object, leader, weak[i], sign * PROBE * object->diameter);
            probe(search, leader, &move);
        }
    }
    search_settle(search, first);
}

static double chance_score(const pose_search *search, const pose_finding *finding)
{
    double score = MIN(SEARCHED_SCORE + CHANCE_PATCHES / MAX(finding->best.patches, 1), MAX_CHANCE_SCORE);
    int free_turns = search->object->free_axis_count > 1 ? 3 : search->object->free_axis_count;
    bool slides = finding->best.fitting.stiffness.values[EIGEN_MAX - 1 - free_turns] < SLIDING_STIFFNESS;
    return score + (1 - score) * (finding->rival_count > 0 || search->object->is_plain ? AMBIGUOUS_SHARE
                                  : slides                                             ? SLIDING_SHARE
                                                                                       : 0);
}

bool finding_is_acceptable(const pose_search *search, const pose_finding *finding, bool located)
{
    const pose_trial *trial = &finding->best;
    double needed = search->min_score > 0 ? search->min_score : located ? LOCATED_SCORE : chance_score(search, finding);
    const pixel_counts *counts = &trial->counts;
    return trial->score >= needed && counts->agreeing >= MIN_VISIBLE * counts->rendered && trial->pixels >= MIN_PIXELS;
}

/* The worse the best pose fits, the less a small lead means. */
static double rival_floor(const pose_trial *best)
{
    return best->score - RIVAL_GAP - RIVAL_GAP_PER_MISFIT * (1 - best->score);
}

static void collect_rivals(pose_search *search, pose_finding *finding)
{
    const pose_trial *best = &finding->best;
    for (pose_trial *next; finding->rival_count < PERCEPT_MAX_ALTERNATIVES && (next = best_left(search, best, false)) &&
                           next->score >= rival_floor(best);) {
        bool is_new = !are_within(search, best, next, DISTINCT);
        for (int i = 0; i < finding->rival_count; i++)
            is_new &= !are_within(search, &finding->rivals[i], next, DISTINCT);
        if (is_new)
            finding->rivals[finding->rival_count++] = *next;
        next->is_spent = true;
    }
    for (pose_trial *trial = search->trials; trial < search->trials + search->trial_count; trial++)
        trial->is_spent = trial->is_spent || trials_compete(search->benches, best, trial);
}

bool search_examine(pose_search *search, bool may_improve, pose_finding *finding)
{
    pose_trial *leader = best_left(search, NULL, false);
    if (!leader || leader->score < PROMISING_SCORE)
        return false;
    pose_trial *given = leader;
    for (int round = 0; round < 2; round++) {
        pose_trial *probed = leader = polish_contenders(search, leader);
        probe_around(search, probed);
        if ((leader = polish_contenders(search, leader)) == probed)
            break;
    }
    leader = may_improve && leader ? leader : given;
    leader->is_spent = true;
    *finding = (pose_finding){.best = *leader};
    collect_rivals(search, finding);
    return true;
}

void search_prefer(const pose_search *search, const rigid *prior, pose_finding *finding)
{
    for (pose_trial *rival = finding->rivals; rival < finding->rivals + finding->rival_count; rival++) {
        if (pose_distance(search->object, prior, &rival->pose) <
            pose_distance(search->object, prior, &finding->best.pose)) {
            pose_trial nearer = *rival;
            *rival = finding->best;
            finding->best = nearer;
        }
    }
}
