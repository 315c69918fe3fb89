#include "cli/datasets/verdicts.h"

#include "cli/cli.h"
#include "cli/datasets/csv.h"
#include "store/resources/camera_document.h"

#include <fnmatch.h>
#include <math.h>
#include <percept/collision.h>
#include <stdlib.h>
#include <string.h>

enum { NAME, VERDICT, RANGE, CAMERA, CLEARANCE, COLUMNS };
static const char *const COLUMN_NAMES[COLUMNS] = {"name", "verdict", "range", "camera", "clearance"};

static percept_status read_metres(percept_job *job, const char *column, char *text, double fallback, double *value)
{
    *value = fallback;
    if (*text && !(csv_number(text, value) && fabs(*value) <= PERCEPT_COLLISION_MAX_RANGE))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s: expected a number of metres, not \"%.40s\"", column, text);
    return PERCEPT_OK;
}

static percept_status read_row(percept_job *job, char *const cells[COLUMNS], double range, verdict_row *row)
{
    if (fnmatch("*.@(jpg|jpeg|png|tif|tiff)", cells[NAME], FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        *strrchr(cells[NAME], '.') = '\0';
    *row = (verdict_row){cells[NAME], *cells[CAMERA] ? cells[CAMERA] : NULL,
                         .collides = strcasecmp(cells[VERDICT], "collision") == 0};
    if (!row->collides && strcasecmp(cells[VERDICT], "clear") != 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "verdict: expected clear or collision, not \"%.40s\"", cells[VERDICT]);
    TRY(read_metres(job, "range", cells[RANGE], range, &row->range));
    if (row->range <= 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "range: give the sensor's reading in that column, or one for all with --range");
    return read_metres(job, "clearance", cells[CLEARANCE], NAN, &row->clearance);
}

static percept_status read_lines(percept_job *job, const path_list *lines, double range, verdict_table *table)
{
    char *fields[CSV_MAX_FIELDS], *header = lines->count > 1 ? (char *)lines->paths[0] : NULL, empty[1] = "";
    if (!header)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "expected a header, such as name,verdict,range, and a row for each photograph");
    char separator = csv_separator(header);
    int places[COLUMNS];
    csv_split(header, separator, fields);
    for (int column = 0; column < COLUMNS; column++) {
        for (places[column] = 0;
             places[column] < CSV_MAX_FIELDS && strcasecmp(fields[places[column]], COLUMN_NAMES[column]) != 0;)
            places[column]++;
        if (places[column] == CSV_MAX_FIELDS && column <= VERDICT)
            return JOB_FAIL(job, PERCEPT_BAD_FILE, "its header has no column %s", COLUMN_NAMES[column]);
    }
    for (size_t line = 1; line < lines->count; line++) {
        char *cells[COLUMNS];
        csv_split((char *)lines->paths[line], separator, fields);
        for (int column = 0; column < COLUMNS; column++)
            cells[column] = places[column] < CSV_MAX_FIELDS ? fields[places[column]] : empty;
        if (*cells[NAME] || *cells[VERDICT])
            TRY(error_within(cells[NAME], read_row(job, cells, range, &table->rows[table->count++]), &job->error));
    }
    return table->count > 0 ? PERCEPT_OK : JOB_FAIL(job, PERCEPT_BAD_FILE, "it has no rows");
}

percept_status verdicts_read(percept_job *job, const char *folder, double range, verdict_table *table)
{
    const char *path = cli_path(job, folder, "verdicts.csv");
    path_list lines;
    TRY(cli_read_lines(job, path, &lines));
    *table = (verdict_table){folder, .rows = job_alloc(job, lines.count, sizeof *table->rows)};
    return table->rows ? error_within(path, read_lines(job, &lines, range, table), &job->error) : job_failure(job);
}

percept_status verdicts_read_frame(percept_job *job, const verdict_table *table, size_t index, percept_frame *frame)
{
    const verdict_row *row = &table->rows[index];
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
