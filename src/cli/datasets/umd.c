#include "cli/datasets/umd.h"

#include "cli/cli.h"

#include <percept/affordance.h>
#include <string.h>
#include <unistd.h>

#define LABEL_SUFFIX "_label.png"
static const double DEPTH_SCALE = 0.001;

percept_status umd_stems(percept_job *job, const char *folder, const char *split, path_list *stems)
{
    const char *train = cli_path(job, folder, "train.txt"), *test = cli_path(job, folder, "test.txt");
    if (!train || !test)
        return job_failure(job);
    bool listed = strcmp(split, "all") != 0 && (access(train, F_OK) == 0 || access(test, F_OK) == 0);
    TRY(listed ? cli_read_lines(job, arena_printf(&job->arena, &job->error, "%s/%s.txt", folder, split), stems)
               : walk_folder(job, folder, "*" LABEL_SUFFIX, stems));
    for (size_t i = 0; i < stems->count; i++) {
        const char *path = stems->paths[i];
        if (!(stems->paths[i] = listed
                                    ? cli_path(job, folder, path)
                                    : arena_copy(&job->arena, path, strlen(path) - strlen(LABEL_SUFFIX), &job->error)))
            return job_failure(job);
    }
    return stems->count > 0
               ? PERCEPT_OK
               : JOB_FAIL(job, PERCEPT_NOT_FOUND, "%s has no NAME_depth.png with a NAME" LABEL_SUFFIX, folder);
}

percept_status umd_read(percept_job *job, const char *stem, double focal, bool wants_image, percept_frame *frame,
                        label_picture *truth)
{
    const char *image = arena_printf(&job->arena, &job->error, "%s_rgb.jpg", stem);
    percept_file file;
    *frame = (percept_frame){0};
    if (wants_image && (!image || access(image, F_OK) == 0))
        TRY(cli_read_image(job, image, &frame->image));
    TRY(cli_read_file(job, arena_printf(&job->arena, &job->error, "%s_depth.png", stem), &file));
    TRY(error_within("depth", percept_depth_decode(job, &file, DEPTH_SCALE, &frame->depth), &job->error));
    frame->camera =
        (percept_camera){focal, focal, (frame->depth.width - 1) / 2.0, .cy = (frame->depth.height - 1) / 2.0};
    TRY(cli_read_file(job, arena_printf(&job->arena, &job->error, "%s" LABEL_SUFFIX, stem), &file));
    TRY(error_within("label", label_png_decode(job, &file, truth), &job->error));
    bool sound = truth->width == frame->depth.width && truth->height == frame->depth.height;
    for (size_t i = 0; i < (size_t)truth->width * truth->height; i++)
        sound &= truth->labels[i] <= PERCEPT_AFFORDANCES;
    return sound ? PERCEPT_OK
                 : JOB_FAIL(job, PERCEPT_BAD_FILE, "label: expected values from 0 to %d, at the depth's size",
                            PERCEPT_AFFORDANCES);
}
