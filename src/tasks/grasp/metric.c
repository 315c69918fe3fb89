/* From rectangles to poses that a gripper can take, best first. */
#include "core/pool.h"
#include "tasks/grasp/stages.h"

#include <string.h>

enum { MAX_FITTERS = 4, RECTANGLES_EACH = 4 };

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

/* Rectangles that are fitted side by side, before it is known whether all are needed. */
typedef struct {
    local_cloud clouds[MAX_FITTERS];
    const grasp_filter *filter;
    percept_grasp grasps[MAX_FITTERS * RECTANGLES_EACH];
    bool fits[MAX_FITTERS * RECTANGLES_EACH];
    int rejected[MAX_FITTERS * RECTANGLES_EACH][PERCEPT_GRASP_REJECTION_COUNT];
    int count;
    atomic_int next;
} fitting_batch;

static void fit_batch(void *context, pool_part part)
{
    fitting_batch *batch = context;
    for (int i; (i = batch->next++) < batch->count;) {
        memset(batch->rejected[i], 0, sizeof batch->rejected[i]);
        batch->fits[i] =
            fit_rectangle(&batch->clouds[part.index], batch->filter, &batch->grasps[i], batch->rejected[i]);
    }
}

percept_status grasp_measure(percept_job *job, const percept_frame *frame, const percept_grasp_options *options,
                             const grasp_filter *filter, percept_grasps *found)
{
    /* A filter counts its rejections as they come, so it must see only the rectangles that are needed. */
    int fitters = filter ? 1 : MIN(pool_threads(job->resources.pool), MAX_FITTERS), kept = 0;
    int at_once = fitters > 1 ? fitters * RECTANGLES_EACH : 1;
    fitting_batch batch = {.filter = filter};
    for (int i = 0; i < fitters; i++)
        TRY(local_cloud_create(job, frame, &options->gripper, &batch.clouds[i]));
    for (int i = 0; i < found->count; i++) {
        /* Measuring only lowers a quality, so nothing further on can get into a full list. */
        if (kept == options->count && found->grasps[kept - 1].quality >= found->grasps[i].quality)
            break;
        int place = i % at_once;
        if (place == 0) {
            TRY(job_check(job));
            batch.next = 0;
            batch.count = MIN(at_once, found->count - i);
            memcpy(batch.grasps, found->grasps + i, batch.count * sizeof *batch.grasps);
            pool_run(job->resources.pool, MIN(fitters, batch.count), fit_batch, &batch);
        }
        for (int why = 0; why < PERCEPT_GRASP_REJECTION_COUNT; why++)
            found->rejected[why] += batch.rejected[place][why];
        if (batch.fits[place] && batch.grasps[place].quality >= options->min_quality)
            grasp_insert(found->grasps, &kept, options->count, &batch.grasps[place]);
        else
            found->rejected[PERCEPT_GRASP_NO_GRIP] += batch.fits[place];
    }
    for (int i = 0; i < fitters; i++)
        job_release(job, batch.clouds[i].points);
    found->count = kept;
    return PERCEPT_OK;
}
