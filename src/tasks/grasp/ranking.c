/* Every object's best grasp comes before any object's second. Only a taught priority counts for more. */
#include "tasks/grasp/planner.h"

#include <stdlib.h>

typedef struct {
    percept_grasp grasp;
    int round; /* the number of better grasps on its object */
    int order;
} ranked_grasp;

static int by_rank(const void *left, const void *right)
{
    const ranked_grasp *a = left, *b = right;
    if (a->grasp.is_doubtful != b->grasp.is_doubtful)
        return a->grasp.is_doubtful - b->grasp.is_doubtful;
    if (a->grasp.priority != b->grasp.priority)
        return a->grasp.priority < b->grasp.priority ? 1 : -1;
    if (a->round != b->round)
        return a->round - b->round;
    return a->grasp.quality != b->grasp.quality ? (a->grasp.quality < b->grasp.quality ? 1 : -1) : a->order - b->order;
}

percept_status planner_rank(grasp_planner *planner)
{
    percept_grasps *found = planner->found;
    int count = found->count, highest = 0, per_object = planner->options->per_object;
    for (int i = 0; i < count; i++)
        highest = MAX(highest, found->grasps[i].instance);
    ranked_grasp *ranked = job_alloc(planner->job, count, sizeof *ranked);
    int *seen = job_zeroed(planner->job, highest + 1, sizeof *seen);
    if (!ranked || !seen)
        return job_failure(planner->job);
    for (int i = 0; i < count; i++)
        ranked[i] = (ranked_grasp){found->grasps[i], .order = i};
    qsort(ranked, count, sizeof *ranked, by_rank);
    for (int i = 0; i < count; i++)
        ranked[i].round = seen[ranked[i].grasp.instance]++;
    qsort(ranked, count, sizeof *ranked, by_rank);
    found->count = 0;
    for (double ceiling = 1; count > 0 && found->count < planner->options->count; ranked++, count--) {
        if (per_object && ranked->round >= per_object)
            continue;
        ceiling = ranked->grasp.quality = MIN(ranked->grasp.quality, ceiling);
        found->grasps[found->count++] = ranked->grasp;
    }
    return PERCEPT_OK;
}
