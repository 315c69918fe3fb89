#include "cli/eval/place_scores.h"

#include "cli/eval/plot.h"

#include <stdio.h>
#include <stdlib.h>

/* A match this near the truth closes a loop well enough for a scan matcher to finish. */
enum { LOOP_TOLERANCE = 8 };

static double recall(const place_outcome *outcomes, size_t count, int tolerance, bool top)
{
    size_t right = 0;
    for (size_t i = 0; i < count; i++)
        right += (top ? outcomes[i].top_error : outcomes[i].first_error) <= tolerance;
    return (double)right / (double)MAX(count, 1);
}

static int surer_first(const void *left, const void *right)
{
    const place_outcome *a = left, *b = right;
    return (a->score < b->score) - (a->score > b->score);
}

/* As a threshold on the first candidate's score falls. Recall is over all the queries. */
static percept_status precision_curve(percept_job *job, const place_trial *trial, int tolerance, plot_line *line,
                                      double *area)
{
    place_outcome *sorted = arena_copy(&job->arena, trial->outcomes, trial->count * sizeof *sorted, &job->error);
    double *points = job_alloc(job, 2 * trial->count, sizeof *points), right = 0;
    if (!sorted || !points)
        return job_failure(job);
    qsort(sorted, trial->count, sizeof *sorted, surer_first);
    *area = 0;
    for (size_t i = 0; i < trial->count; i++) {
        bool is_right = sorted[i].first_error <= tolerance;
        points[i] = (right += is_right) / (double)trial->count;
        points[trial->count + i] = right / (double)(i + 1);
        *area += is_right * points[trial->count + i] / (double)trial->count;
    }
    *line = (plot_line){.x = points, .y = points + trial->count, .count = trial->count};
    return PERCEPT_OK;
}

percept_status place_scores_print(percept_job *job, const place_trial *trials, int count, int tolerance,
                                  double early_share)
{
    printf("%-28s %8s %9s %8s %8s %8s  %s\n", "", "recall@1", "first part", "the rest", "recall@5", "PR area",
           "matches");
    for (const place_trial *t = trials; t < trials + count; t++) {
        size_t early = (size_t)(early_share * (double)t->count), matches = 0, close = 0;
        double area;
        TRY(precision_curve(job, t, tolerance, &(plot_line){0}, &area));
        for (size_t i = 0; i < t->count; i++) {
            matches += t->outcomes[i].matched;
            close += t->outcomes[i].matched && t->outcomes[i].first_error <= LOOP_TOLERANCE;
        }
        printf("%-28s %7.1f%% %9.1f%% %7.1f%% %7.1f%% %8.3f", t->name,
               100 * recall(t->outcomes, t->count, tolerance, false),
               100 * recall(t->outcomes, early, tolerance, false),
               100 * recall(t->outcomes + early, t->count - early, tolerance, false),
               100 * recall(t->outcomes, t->count, tolerance, true), area);
        if (!t->words_only)
            printf("  %zu of %zu, %zu within %d frames", matches, t->count, close, LOOP_TOLERANCE);
        putchar('\n');
    }
    return PERCEPT_OK;
}

static percept_status save(percept_job *job, const plot *chart, const char *prefix, const char *kind)
{
    const char *path = arena_printf(&job->arena, &job->error, "%s-%s.svg", prefix, kind);
    return path ? plot_save(chart, path, &job->error) : job_failure(job);
}

static percept_status plot_tolerance(percept_job *job, const place_trial *trials, int count, const char *title,
                                     const char *prefix)
{
    enum { POINTS = PLACE_MAX_TOLERANCE + 1 };
    plot_line *lines = job_alloc(job, 2 * (size_t)count, sizeof *lines);
    double frames[POINTS], *shares = job_alloc(job, 2 * (size_t)count * POINTS, sizeof *shares);
    if (!lines || !shares)
        return job_failure(job);
    for (int i = 0; i < 2 * count; i++, shares += POINTS) {
        const place_trial *trial = &trials[i / 2];
        for (int r = 0; r < POINTS; r++)
            shares[r] = recall(trial->outcomes, trial->count, (int)(frames[r] = r), i % 2);
        const char *name = arena_printf(&job->arena, &job->error, "%s, top %d", trial->name, i % 2 ? PLACE_TOP : 1);
        if (!name)
            return job_failure(job);
        lines[i] = (plot_line){name, i / 2, i % 2, frames, shares, POINTS};
    }
    return save(job, &(plot){title, "tolerance, in frames", "match ratio", PLACE_MAX_TOLERANCE, lines, 2 * count},
                prefix, "tolerance");
}

percept_status place_scores_plot(percept_job *job, const place_trial *trials, int count, int tolerance,
                                 const char *title, const char *prefix)
{
    plot_line *lines = job_alloc(job, count, sizeof *lines);
    if (!lines)
        return job_failure(job);
    for (int i = 0; i < count; i++) {
        TRY(precision_curve(job, &trials[i], tolerance, &lines[i], &(double){0}));
        lines[i].name = trials[i].name;
        lines[i].colour = i;
    }
    TRY(save(job, &(plot){title, "recall", "precision", 1, lines, count}, prefix, "precision"));
    return plot_tolerance(job, trials, count, title, prefix);
}
