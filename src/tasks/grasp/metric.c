/* From rectangles to poses that a gripper can take, best first. */
#include "tasks/grasp/stages.h"

#include <string.h>

/* Where the fingers do not fit, they try steps to either side, in their own widths. That costs quality. */
static const double SIDESTEPS[] = {0, 0.25, -0.25, 0.5, -0.5, 0.8, -0.8}, SIDESTEP_COST = 0.5;

void grasp_place(const local_cloud *cloud, const finger_fit *fit, percept_grasp *grasp)
{
    const rigid *axes = &cloud->axes;
    vec3 centre = rigid_apply(axes, (vec3){(fit->sides[0] + fit->sides[1]) / 2, fit->sideways, fit->tips});
    grasp->object_width = fit->sides[1] - fit->sides[0];
    grasp->opening = fit->opening;
    grasp_set_pose(cloud->frame, cloud->gripper,
                   &(rigid){axes->x, vec3_scale(axes->y, -1), vec3_scale(axes->z, -1), centre}, grasp);
}

/* Keeps the list in order, and no longer than `limit`. */
static void grasp_insert(percept_grasp *kept, int *count, int limit, const percept_grasp *grasp)
{
    int place = *count;
    while (place > 0 && kept[place - 1].quality < grasp->quality)
        place--;
    *count = MIN(*count + 1, limit);
    if (place == limit)
        return;
    memmove(kept + place + 1, kept + place, (*count - place - 1) * sizeof *kept);
    kept[place] = *grasp;
}

/* Lowers the quality to what the fit earns. The reason for a failure is that of the first try. */
static bool fit_rectangle(local_cloud *cloud, const grasp_filter *filter, percept_grasp *grasp, int *rejected)
{
    percept_grasp_rejection why, later;
    finger_fit first = {0}, fit;
    bool is_gathered = local_cloud_gather(cloud, grasp, &why), first_fits = false;
    for (size_t i = 0; is_gathered && i < COUNT_OF(SIDESTEPS); i++) {
        if (!fingers_fit(cloud, SIDESTEPS[i] * cloud->gripper->finger_width, &fit, i == 0 ? &why : &later))
            continue;
        double score = filter ? filter->score(filter->context, grasp, cloud, &fit) : 1;
        if (score > 0) {
            grasp->quality *= fit.merit * (1 - cloud->hole_share) * score * (1 - SIDESTEP_COST * fabs(SIDESTEPS[i]));
            grasp_place(cloud, &fit, grasp);
            return true;
        }
        first = i == 0 ? fit : first;
        first_fits |= i == 0;
    }
    if (first_fits && filter)
        filter->count_rejection(filter->context, cloud, &first);
    else
        rejected[why]++;
    return false;
}

percept_status grasp_measure(percept_job *job, local_cloud *cloud, const percept_grasp_options *options,
                             const grasp_filter *filter, percept_grasps *found)
{
    int kept = 0;
    for (int i = 0; i < found->count; i++) {
        percept_grasp grasp = found->grasps[i];
        /* Measuring only lowers a quality, so nothing further on can get into a full list. */
        if (kept == options->count && found->grasps[kept - 1].quality >= grasp.quality)
            break;
        TRY(job_check(job));
        if (!fit_rectangle(cloud, filter, &grasp, found->rejected))
            continue;
        if (grasp.quality >= options->min_quality)
            grasp_insert(found->grasps, &kept, options->count, &grasp);
        else
            found->rejected[PERCEPT_GRASP_NO_GRIP]++;
    }
    found->count = kept;
    return PERCEPT_OK;
}
