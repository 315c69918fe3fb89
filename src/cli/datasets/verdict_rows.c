#include "cli/datasets/verdict_rows.h"

#include "cli/datasets/csv.h"

#include <fnmatch.h>
#include <math.h>
#include <percept/collision.h>
#include <stdio.h>
#include <string.h>

enum { NAME, VERDICT, CAMERA, RANGE, CLEARANCE, COLUMNS };
static const char *const COLUMN_NAMES[COLUMNS] = {"name", "verdict", "camera", "range", "clearance"};

/* Metres. Past these, a number with no unit is more likely millimetres or centimetres. */
static const double MAX_BARE_LENGTH[COLUMNS] = {[RANGE] = 2, [CLEARANCE] = 0.5};

typedef struct {
    percept_job *job;
    verdict_table *table;
    double range;
    int width;             /* the header's, or 0 before it */
    int places[COLUMNS];   /* -1 for a column that is absent */
    double units[COLUMNS]; /* in metres, or 0 where the header gives none */
} verdict_reader;

/* The metres in a unit, as it follows a number or a column's name: "mm", " (mm)", "_mm", " in mm". 0 if it is none. */
static double unit_named(const char *text)
{
    static const struct {
        const char *names;
        double metres;
    } units[] = {{"m|met@(re|er)?(s)", 1},
                 {"cm|centimet@(re|er)?(s)", 0.01},
                 {"mm|millimet@(re|er)?(s)", 0.001},
                 {"in|inch?(es)", 0.0254}};
    for (size_t i = 0; strlen(text) < 24 && i < COUNT_OF(units); i++) {
        char pattern[80];
        snprintf(pattern, sizeof pattern, "*([![:alnum:]])?(in[ _])@(%s)*([![:alnum:]])", units[i].names);
        if (fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return units[i].metres;
    }
    return 0;
}

/* With no range found, --range would stand in unnoticed. So a heading that only starts as a length's does is refused,
 * unless another is that length's. */
static percept_status find_column(verdict_reader *reader, const csv_row *header, int column)
{
    const char *name = COLUMN_NAMES[column], *unread = NULL;
    reader->places[column] = -1;
    for (int place = 0; place < header->count; place++) {
        const char *heading = header->cells[place];
        if (strncasecmp(heading, name, strlen(name)) != 0)
            continue;
        double unit = column >= RANGE ? unit_named(heading + strlen(name)) : 0;
        if (heading[strlen(name)] && unit == 0) {
            unread = column >= RANGE ? heading : NULL;
            continue;
        }
        if (reader->places[column] >= 0)
            return JOB_FAIL(reader->job, PERCEPT_BAD_FILE, "two columns are named %s", name);
        reader->places[column] = place;
        reader->units[column] = unit;
    }
    if (reader->places[column] < 0 && column <= VERDICT)
        return JOB_FAIL(reader->job, PERCEPT_BAD_FILE, "its header has no column %s", name);
    if (reader->places[column] < 0 && unread)
        return JOB_FAIL(reader->job, PERCEPT_BAD_FILE, "name the column \"%.40s\" as \"%s (m)\", or with cm, mm or in",
                        unread, name);
    return PERCEPT_OK;
}

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static percept_status read_length(const verdict_reader *reader, const csv_row *row, int column, double *metres)
{
    percept_job *job = reader->job;
    const char *name = COLUMN_NAMES[column], *cell = csv_cell(row, reader->places[column]), *suffix;
    if (!*cell)
        return PERCEPT_OK;
    bool is_number = csv_quantity(cell, metres, &suffix);
    double unit = is_number && *suffix ? unit_named(suffix) : reader->units[column];
    if (!is_number || (*suffix && unit == 0))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s: expected a number of metres, not \"%.40s\"", name, cell);
    const char *next = csv_cell(row, reader->places[column] + 1);
    if (row->separator == ',' && (unit == 0 || unit == 1) && is_digits(cell + (*cell == '-')) && is_digits(next))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s: \"%.20s,%.20s\" may be one number or two; write a decimal point",
                        name, cell, next);
    if (column == RANGE && unit == 0.001 && fnmatch("[1-9][.,][0-9][0-9][0-9]?( mm|mm)", cell, FNM_EXTMATCH) == 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "range: write \"%s\" without a thousands separator", cell);
    if (unit == 0 && fabs(*metres) > MAX_BARE_LENGTH[column])
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "%s: %.40s is a lot for metres; name the column \"%s (mm)\", or \"%s (m)\" if it is right",
                        name, cell, name, name);
    *metres *= unit == 0 ? 1 : unit;
    if (fabs(*metres) > PERCEPT_COLLISION_MAX_RANGE)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s: %.40s is over %d metres; check its unit", name, cell,
                        PERCEPT_COLLISION_MAX_RANGE);
    return PERCEPT_OK;
}

static percept_status read_verdict(const verdict_reader *reader, const csv_row *row, verdict_row *read)
{
    percept_job *job = reader->job;
    const char *name = csv_cell(row, reader->places[NAME]), *verdict = csv_cell(row, reader->places[VERDICT]);
    const char *camera = csv_cell(row, reader->places[CAMERA]);
    if (row->count > reader->width)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "it has %d cells and the header has %d; write a decimal point, not a comma, and put text "
                        "that holds the separator in quotes",
                        row->count, reader->width);
    if (!*name)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "name: it is empty");
    size_t stem = csv_is_picture_name(name) ? (size_t)(strrchr(name, '.') - name) : strlen(name);
    *read = (verdict_row){arena_copy(&job->arena, name, stem, &job->error),
                          *camera ? camera : NULL,
                          strcasecmp(verdict, "collision") == 0,
                          reader->range,
                          NAN,
                          row->line};
    if (!read->name)
        return job_failure(job);
    if (!read->collides && strcasecmp(verdict, "clear") != 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "verdict: expected clear or collision, not \"%.40s\"", verdict);
    TRY(read_length(reader, row, RANGE, &read->range));
    if (read->range <= 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "range: give the sensor's reading in that column, or one for all with --range");
    return read_length(reader, row, CLEARANCE, &read->clearance);
}

/* Two known headings, so that a header that lacks one is told which. */
static bool is_header(const csv_row *row)
{
    int known = 0;
    for (int column = 0; column < COLUMNS; column++)
        known += csv_column(row, COLUMN_NAMES[column]) >= 0;
    if (row->separator == ' ') /* as a title's words are */
        return csv_column(row, "name") >= 0 && csv_column(row, "verdict") >= 0;
    return known >= 2;
}

static percept_status take_row(void *context, const csv_row *row)
{
    verdict_reader *reader = context;
    if (reader->width == 0) {
        reader->width = row->width;
        for (int column = 0; column < COLUMNS; column++)
            TRY(find_column(reader, row, column));
        return PERCEPT_OK;
    }
    if (*csv_cell(row, reader->places[NAME]) || *csv_cell(row, reader->places[VERDICT]))
        return read_verdict(reader, row, &reader->table->rows[reader->table->count++]);
    /* A row of units may stand below the header. */
    for (int column = RANGE; column < COLUMNS; column++) {
        double unit = unit_named(csv_cell(row, reader->places[column]));
        reader->units[column] = unit > 0 ? unit : reader->units[column];
    }
    return PERCEPT_OK;
}

percept_status verdict_rows_parse(percept_job *job, const percept_file *file, double range, verdict_table *table)
{
    static const csv_layout layout = {"a header, such as name,verdict,range", is_header, take_row};
    table->count = 0;
    if (!(table->rows = job_alloc(job, csv_most_rows(file), sizeof *table->rows)))
        return job_failure(job);
    TRY(csv_read(job, file, &layout, &(verdict_reader){job, table, .range = range}));
    return table->count > 0 ? PERCEPT_OK : JOB_FAIL(job, PERCEPT_BAD_FILE, "it has no rows below its header");
}
