#include "cli/datasets/verdicts.h"

#include "cli/cli.h"
#include "store/resources/camera_document.h"

percept_status verdicts_read(percept_job *job, const char *folder, double range, verdict_table *table)
{
    const char *path = cli_path(job, folder, "verdicts.csv");
    percept_file file;
    TRY(cli_read_file(job, path, &file));
    table->folder = folder;
    return error_within(path, verdict_rows_parse(job, &file, range, table), &job->error);
}

static percept_status read_frame(percept_job *job, const verdict_table *table, const verdict_row *row,
                                 percept_frame *frame)
{
    *frame = (percept_frame){0};
    TRY(cli_read_image(
        job,
        cli_picture_path(job, arena_printf(&job->arena, &job->error, "%s/JPEGImages/%s", table->folder, row->name)),
        &frame->image));
    if (!row->camera)
        return PERCEPT_OK;
    const char *path = arena_printf(&job->arena, &job->error, "%s/cameras/%s.json", table->folder, row->camera);
    percept_file file;
    stored_camera camera;
    TRY(cli_read_file(job, path, &file));
    TRY(error_within(path, camera_document_parse(file.bytes, file.size, &camera, &job->error), &job->error));
    frame->camera = camera.optics;
    return camera_document_check_size(&camera, frame, &job->error);
}

percept_status verdicts_read_frame(percept_job *job, const verdict_table *table, size_t index, percept_frame *frame)
{
    if (read_frame(job, table, &table->rows[index], frame) == PERCEPT_OK)
        return PERCEPT_OK;
    error_prefix(&job->error, "verdicts.csv: line %d", table->rows[index].line);
    return job_failure(job);
}
