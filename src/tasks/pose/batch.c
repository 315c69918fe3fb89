/* Work on many hypotheses at once, spread over the free cores. */
#include "core/pool.h"
#include "tasks/pose/search.h"

typedef struct {
    pose_search *search;
    int first, count;
    pose_hypothesis **chosen;
    const symmetry_group *group;
} batch;

pose_hypothesis *search_add(pose_search *search, const rigid *pose)
{
    if (search->hypothesis_count == MAX_HYPOTHESES)
        return NULL;
    pose_hypothesis *added = &search->hypotheses[search->hypothesis_count++];
    *added = (pose_hypothesis){.pose = *pose};
    return added;
}

static void coarse_icp_part(void *context, pool_part part)
{
    const batch *work = context;
    const pose_workspace *workspace = &work->search->workspaces[part.index];
    for (int i = part.index; i < work->count && !work->search->job->cancelled; i += part.count) {
        pose_hypothesis *hypothesis = &work->search->hypotheses[work->first + i];
        if (!(hypothesis->is_discarded = !hypothesis_coarse_icp(workspace, hypothesis)))
            hypothesis_coarse_score(workspace, false, hypothesis);
    }
}

void search_coarse_icp(pose_search *search, int first)
{
    batch work = {search, first, .count = search->hypothesis_count - first};
    pool_run(search->job->resources.pool, MIN(search->workspace_count, work.count / 16 + 1), coarse_icp_part, &work);
}

static void verify_part(void *context, pool_part part)
{
    const batch *work = context;
    pose_workspace *workspace = &work->search->workspaces[part.index];
    for (int i = part.index; i < work->count && !work->search->job->cancelled; i += part.count) {
        pose_hypothesis *hypothesis = work->chosen[i];
        hypothesis_fine_icp(workspace, hypothesis);
        if (work->group && pose_orient_by_print(workspace, work->group, &hypothesis->pose))
            hypothesis_fine_icp(workspace, hypothesis);
        hypothesis_coarse_score(workspace, false, hypothesis);
        hypothesis_verify(workspace, hypothesis);
    }
}

void search_fine_icp(pose_search *search, pose_hypothesis **chosen, int count, const symmetry_group *group)
{
    batch work = {search, 0, count, chosen, group};
    pool_run(search->job->resources.pool, CLAMP(count, 1, search->workspace_count), verify_part, &work);
}
