#include "cli/datasets/cornell.h"

#include "cli/cli.h"
#include "core/file.h"
#include "core/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LABEL_SUFFIX "cpos.txt"

static percept_status add_listed(percept_job *job, const char *list_path, path_list *stems)
{
    path_list names;
    TRY(cli_read_lines(job, list_path, &names));
    int folder_length = (int)(strrchr(list_path, '/') - list_path);
    for (size_t i = 0; i < names.count; i++)
        TRY(path_list_add(job, stems,
                          arena_printf(&job->arena, &job->error, "%.*s/%s", folder_length, list_path, names.paths[i])));
    return PERCEPT_OK;
}

percept_status cornell_frames(percept_job *job, const char *folder, const char *split, const char ***stems,
                              size_t *count)
{
    const char *pattern = split ? arena_printf(&job->arena, &job->error, "%s.txt", split) : "*" LABEL_SUFFIX;
    path_list files, frames = {0};
    TRY(pattern ? walk_folder(job, folder, pattern, &files) : job_failure(job));
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.paths[i];
        TRY(split ? add_listed(job, path, &frames)
                  : path_list_add(job, &frames,
                                  arena_copy(&job->arena, path, strlen(path) - strlen(LABEL_SUFFIX), &job->error)));
    }
    *stems = frames.paths;
    *count = frames.count;
    if (frames.count == 0)
        return JOB_FAIL(job, PERCEPT_NOT_FOUND, "found no frames through %s under %s%s", pattern, folder,
                        split ? "; --split all takes every labelled frame" : "");
    return PERCEPT_OK;
}

percept_status cornell_labels(percept_job *job, const char *stem, cornell_rectangle **labels, size_t *count)
{
    char *path = arena_printf(&job->arena, &job->error, "%s" LABEL_SUFFIX, stem), *text;
    size_t size, corners = 0;
    TRY(path ? file_read(&job->arena, path, 64 * MEBIBYTE, &text, &size, &job->error) : job_failure(job));
    if (!(*labels = job_alloc(job, size / 15 + 1, sizeof **labels)))
        return job_failure(job);
    if (strlen(text) != size)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s holds NUL characters; save it as UTF-8, not UTF-16", path);
    *count = 0;
    bool finite = true;
    for (int number = 1; text; number++) {
        char *line = text_trim(strsep(&text, "\n")), *middle, *end;
        if (!*line)
            continue;
        double *corner = (*labels)[*count].corners[corners++ % 4];
        corner[0] = strtod(line, &middle);
        corner[1] = strtod(middle, &end);
        if (end == middle || *end || !strchr(" \t", *middle))
            return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s, line %d: expected two numbers, `x y`", path, number);
        finite = finite && isfinite(corner[0] + corner[1]);
        if (corners % 4 == 0) {
            *count += finite;
            finite = true;
        }
    }
    if (corners % 4 != 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s has %zu corners; each rectangle needs four", path, corners);
    return PERCEPT_OK;
}

/* Each of four cuts can at most double the corners, even of a crooked label. */
typedef struct {
    int count;
    double corners[64][2];
} polygon;

static double signed_area(const double (*corners)[2], int count)
{
    double doubled = 0;
    for (int i = 0; i < count; i++)
        doubled += corners[i][0] * corners[(i + 1) % count][1] - corners[i][1] * corners[(i + 1) % count][0];
    return doubled / 2;
}

/* Keeps the part on the inner side of the line from a to b (Sutherland and Hodgman). */
static polygon cut(const polygon *shape, const double a[2], const double b[2], double winding)
{
    polygon kept = {0};
    for (int i = 0; i < shape->count; i++) {
        const double *ends[] = {shape->corners[i], shape->corners[(i + 1) % shape->count]};
        double inside[2];
        for (int k = 0; k < 2; k++)
            inside[k] = winding * ((b[0] - a[0]) * (ends[k][1] - a[1]) - (b[1] - a[1]) * (ends[k][0] - a[0]));
        if (inside[0] >= 0)
            memcpy(kept.corners[kept.count++], ends[0], sizeof kept.corners[0]);
        if ((inside[0] >= 0) != (inside[1] >= 0)) {
            for (int k = 0; k < 2; k++)
                kept.corners[kept.count][k] =
                    ends[0][k] + (ends[1][k] - ends[0][k]) * inside[0] / (inside[0] - inside[1]);
            kept.count++;
        }
    }
    return kept;
}

static double angle_of(const cornell_rectangle *rectangle)
{
    return atan2(rectangle->corners[1][1] - rectangle->corners[0][1],
                 rectangle->corners[1][0] - rectangle->corners[0][0]);
}

double cornell_best_jaccard(const cornell_rectangle *found, const cornell_rectangle *labels, size_t count)
{
    double best = 0, own_area = signed_area(found->corners, 4);
    for (const cornell_rectangle *label = labels; label < labels + count; label++) {
        if (fabs(remainder(angle_of(found) - angle_of(label), M_PI)) > M_PI / 6)
            continue;
        polygon overlap = {.count = 4};
        memcpy(overlap.corners, label->corners, sizeof label->corners);
        for (int edge = 0; edge < 4; edge++)
            overlap = cut(&overlap, found->corners[edge], found->corners[(edge + 1) % 4], own_area);
        double shared = fabs(signed_area((const double(*)[2])overlap.corners, overlap.count));
        best = fmax(best, shared / (fabs(own_area) + fabs(signed_area(label->corners, 4)) - shared));
    }
    return best;
}
