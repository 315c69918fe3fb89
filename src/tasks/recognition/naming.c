/* A segment takes the name of the object that it is most like, if that is like enough and no other comes close. */
#include "core/job.h"
#include "tasks/recognition/cutout.h"
#include "tasks/recognition/describe.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

typedef struct {
    const percept_recogniser *recogniser;
    const percept_object_view *views;
    int count;
    float *descriptor;    /* of the segment in hand */
    double *similarities; /* to each view */
} comparison;

static double length_penalty(double a, double b)
{
    return a > 0 && b > 0 ? LENGTH_WEIGHT * MAX(fabs(log(a / b)) - LENGTH_TOLERANCE, 0) : 0;
}

/* Gives the most that any similarity can become once the features are added. */
static double compare_colours(const comparison *work, double colour_weight)
{
    double most = -INFINITY;
    for (int i = 0; i < work->count; i++) {
        const float *view = work->views[i].descriptor, *own = work->descriptor;
        work->similarities[i] = colour_weight * cblas_sdot(COLOUR_BINS, view + COLOURS_AT, 1, own + COLOURS_AT, 1) -
                                length_penalty(view[LENGTH_AT], own[LENGTH_AT]);
        most = fmax(most, work->similarities[i]);
    }
    return most + 1 - colour_weight;
}

/* Of the object whose views begin at `*at`, which moves past them. A second view guards against a chance likeness to
 * one, but may show another side, so it can take away only so much. */
static double similarity_to_object(const comparison *work, int *at)
{
    const char *name = work->views[*at].object;
    double first = -INFINITY, second = -INFINITY;
    for (; *at < work->count && strcmp(work->views[*at].object, name) == 0; ++*at) {
        double similarity = isfinite(work->similarities[*at]) ? work->similarities[*at] : -INFINITY;
        second = MAX(second, MIN(first, similarity));
        first = MAX(first, similarity);
    }
    return first - SECOND_VIEW_WEIGHT * fmin(first - second, MAX_SECOND_VIEW_GAP);
}

static const char *decide(const comparison *work, const recognition_settings *settings)
{
    const char *name = NULL;
    double best = -INFINITY, runner_up = -INFINITY;
    for (int at = 0; at < work->count;) {
        const char *object = work->views[at].object;
        double similarity = similarity_to_object(work, &at);
        name = similarity > best ? object : name;
        runner_up = MAX(runner_up, MIN(best, similarity));
        best = MAX(best, similarity);
    }
    return best >= settings->min_similarity && best - runner_up >= settings->min_margin ? name : NULL;
}

static percept_status name_cutout(percept_job *job, const comparison *work, const percept_cutout *cutout,
                                  const char **name)
{
    const recognition_settings *settings = recogniser_settings(work->recogniser);
    describe_length_and_colours(cutout, work->descriptor);
    if (compare_colours(work, settings->colour_weight) < settings->min_similarity)
        return PERCEPT_OK;
    TRY(describe_features(job, work->recogniser, cutout, work->descriptor));
    for (int i = 0; i < work->count; i++)
        work->similarities[i] +=
            (1 - settings->colour_weight) * cblas_sdot(settings->channels, work->views[i].descriptor + FEATURES_AT, 1,
                                                       work->descriptor + FEATURES_AT, 1);
    *name = decide(work, settings);
    return PERCEPT_OK;
}

percept_status percept_name_segments(percept_job *job, const percept_recogniser *recogniser, const percept_frame *frame,
                                     const percept_object_view *views, int view_count, percept_segments *found)
{
    for (int i = 0; i < found->count; i++)
        found->segments[i].object = NULL;
    if (view_count < 1)
        return PERCEPT_OK;
    TRY(percept_frame_check(job, frame, &(percept_box){0}));
    if (!frame->image.rgb || frame->image.width != found->width || frame->image.height != found->height)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "image: naming needs the one that the segments were found in");
    comparison work = {recogniser, views, view_count,
                       job_alloc(job, percept_recogniser_descriptor_length(recogniser), sizeof(float)),
                       job_alloc(job, view_count, sizeof(double))};
    if (!work.descriptor || !work.similarities)
        return job_failure(job);
    for (int i = 0; i < MIN(found->count, PERCEPT_MAX_NAMED_SEGMENTS); i++) {
        percept_cutout cutout;
        if (found->segments[i].area < PERCEPT_CUTOUT_MIN_AREA)
            continue;
        TRY(cutout_of_segment(job, frame, found, i, &cutout));
        TRY(name_cutout(job, &work, &cutout, &found->segments[i].object));
        cutout_release(job, &cutout);
    }
    return job_end_stage(job, "naming");
}

percept_status percept_keep_named_segments(percept_job *job, const char *object, percept_segments *found)
{
    size_t pixels = (size_t)found->width * found->height;
    uint16_t *renumbered = job_zeroed(job, found->count + 1, sizeof *renumbered);
    uint16_t *instances = job_alloc(job, pixels, sizeof *instances);
    uint8_t *labels = job_alloc(job, pixels, 1);
    if (!renumbered || !instances || !labels)
        return job_failure(job);
    int kept = 0;
    for (int i = 0; i < found->count; i++) {
        if (found->segments[i].object && strcmp(found->segments[i].object, object) == 0) {
            found->segments[kept++] = found->segments[i];
            renumbered[i + 1] = (uint16_t)kept;
        }
    }
    for (size_t i = 0; i < pixels; i++) {
        instances[i] = renumbered[found->instances[i]];
        labels[i] = instances[i] ? found->labels[i] : 0;
    }
    *found = (percept_segments){found->width, found->height, labels, found->segments, kept, 0, instances};
    return PERCEPT_OK;
}
