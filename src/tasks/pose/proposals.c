/* From vote peaks to a shortlist of verified hypotheses: pose clustering and coarse ICP, with a quota for each part of
 * the picture. */
#include "core/pool.h"
#include "tasks/pose/search.h"

#include <stdlib.h>

typedef struct {
    const rigid *pose;
    double fit;
    int centre, index;
} ranked_pose;

static int by_fit(const void *a, const void *b)
{
    const ranked_pose *first = a, *second = b;
    return first->fit != second->fit ? (first->fit < second->fit) - (first->fit > second->fit)
                                     : first->index - second->index;
}

/* Greedy pose clustering: keeps the best of each cluster, up to `quota` in each square of the picture and `most` in
 * all, and moves them to the front. */
static percept_status keep_best(pose_search *search, ranked_pose *ranked, int *count, int quota, int most)
{
    const search_frame *frame = &search->frame;
    int side = (int)MAX(PROPOSAL_CELL * frame->diameter * frame->view.camera.fx / frame->range, 6),
        columns = frame->view.width / side + 1, kept = 0;
    /* The poses kept in a square form a linked list, of indices counted from 1. */
    int *newest = job_zeroed(search->job, (size_t)columns * (frame->view.height / side + 1) + most + 1, sizeof *newest);
    if (!newest)
        return job_failure(search->job);
    int *older = newest + (size_t)columns * (frame->view.height / side + 1);
    double radius = POSE_CLUSTER_RADIUS * frame->diameter;
    qsort(ranked, *count, sizeof *ranked, by_fit);
    for (int i = 0; i < *count && kept < most; i++) {
        int *list = &newest[ranked[i].centre / frame->view.width / side * columns +
                            ranked[i].centre % frame->view.width / side];
        int members = 0, other = *list;
        for (; other && members < quota; other = older[other], members++) {
            if (poses_within(search->object, &search->object->shape_symmetries, ranked[other - 1].pose, ranked[i].pose,
                             radius))
                break;
        }
        if (other || members == quota)
            continue;
        ranked[kept++] = ranked[i];
        older[kept] = *list;
        *list = kept;
    }
    *count = kept;
    job_release(search->job, newest);
    return PERCEPT_OK;
}

typedef struct {
    const pose_search *search;
    const vote_peak *peaks;
    ranked_pose *ranked;
    int count;
} peak_scoring;

static void score_peaks(void *context, pool_part part)
{
    const peak_scoring *work = context;
    pose_hypothesis scored;
    for (int i = (int)part_begin(part, work->count); i < part_end(part, work->count); i++) {
        scored.pose = work->peaks[i].pose;
        scored.fit = -1;
        scored.centre = 0;
        if (work->peaks[i].votes > 0)
            hypothesis_coarse_score(work->search->workspaces, true, &scored);
        work->ranked[i] = (ranked_pose){&work->peaks[i].pose, scored.fit, scored.centre, i};
    }
}

static percept_status add_best_peaks(pose_search *search, const vote_peak *peaks, int count, double effort)
{
    peak_scoring work = {search, peaks, job_alloc(search->job, count + 1, sizeof(ranked_pose)), count};
    if (!work.ranked)
        return job_failure(search->job);
    pool_run(search->job->resources.pool, count / 256 + 1, score_peaks, &work);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        work.ranked[kept] = work.ranked[i];
        kept += work.ranked[i].fit > MIN_PROPOSAL_FIT;
    }
    TRY(keep_best(search, work.ranked, &kept, search->frame.masked ? 2 * PROPOSALS_PER_CELL : PROPOSALS_PER_CELL,
                  (int)(effort * MAX_PROPOSALS)));
    for (int i = 0; i < kept; i++)
        search_add(search, work.ranked[i].pose);
    job_release(search->job, work.ranked);
    return PERCEPT_OK;
}

static percept_status verify_best(pose_search *search, double effort)
{
    ranked_pose *ranked = job_alloc(search->job, search->hypothesis_count + 1, sizeof *ranked);
    pose_hypothesis *chosen[MAX_VERIFIED];
    int count = 0;
    if (!ranked)
        return job_failure(search->job);
    for (int i = 0; i < search->hypothesis_count; i++) {
        const pose_hypothesis *item = &search->hypotheses[i];
        if (!item->is_discarded && item->fit > (search->frame.is_thin ? MIN_PROPOSAL_FIT : MIN_VERIFIED_FIT))
            ranked[count++] = (ranked_pose){&item->pose, item->fit, item->centre, i};
    }
    TRY(keep_best(search, ranked, &count, search->frame.masked ? 3 * VERIFIED_PER_CELL : VERIFIED_PER_CELL,
                  (int)(effort * MAX_VERIFIED)));
    for (int i = 0; i < count; i++)
        chosen[i] = &search->hypotheses[ranked[i].index];
    job_release(search->job, ranked);
    search_fine_icp(search, chosen, count, &search->object->shape_symmetries);
    return job_end_stage(search->job, "verify");
}

percept_status search_propose(pose_search *search, search_round round, int *surfels)
{
    percept_job *job = search->job;
    scene_samples samples;
    vote_peak *peaks;
    int count;
    search->hypothesis_count = 0;
    TRY(search_frame_sample(job, &search->frame, search->object->ppf.spacing, &samples));
    TRY(job_end_stage(job, "points"));
    *surfels = samples.count;
    TRY(vote_for_poses(job, &search->object->ppf, &search->frame, &samples, round, &peaks, &count));
    TRY(job_end_stage(job, "guess"));
    TRY(add_best_peaks(search, peaks, count, round.effort));
    job_release(job, peaks);
    job_release(job, samples.surfels);
    search_coarse_icp(search, 0);
    TRY(job_end_stage(job, "fit"));
    return verify_best(search, round.effort);
}
