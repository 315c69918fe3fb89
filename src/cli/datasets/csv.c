#include "cli/datasets/csv.h"

#include "core/text.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *at;
    char *cells; /* where the next is written; they never take more room than their text and its NUL */
    int line;
    char separator;
} csv_cursor;

static bool ends_line(char c)
{
    return c == '\0' || c == '\r' || c == '\n';
}

/* Takes one character, of which CR LF is one. */
static char advance(csv_cursor *cursor)
{
    cursor->at += cursor->at[0] == '\r' && cursor->at[1] == '\n';
    cursor->line += ends_line(*cursor->at);
    return *cursor->at++;
}

static void skip_line(csv_cursor *cursor)
{
    cursor->at += strcspn(cursor->at, "\r\n");
    if (*cursor->at)
        advance(cursor);
}

/* Between spaces, a unit in brackets stays with its heading. */
static bool ends_cell(const csv_cursor *cursor)
{
    const char *at = cursor->at;
    return ends_line(*at) || (*at == cursor->separator && !(*at == ' ' && (at[1] == '(' || at[1] == '[')));
}

/* NULL if a quote is never closed. A quote inside a cell, as in 5" pipe, is text. */
static const char *read_cell(csv_cursor *cursor)
{
    char *cell = cursor->cells;
    cursor->at += strspn(cursor->at, " ");
    if (*cursor->at == '"') {
        for (cursor->at++; *cursor->at != '"' || *++cursor->at == '"';) {
            if (!*cursor->at)
                return NULL;
            *cursor->cells++ = advance(cursor);
        }
    }
    while (!ends_cell(cursor))
        *cursor->cells++ = *cursor->at++;
    *cursor->cells++ = '\0';
    return text_trim(cell);
}

static percept_status read_row(csv_cursor *cursor, csv_row *row, percept_error *error)
{
    row->count = row->width = 0;
    row->line = cursor->line;
    row->separator = cursor->separator;
    for (;; cursor->at++) {
        const char *cell = read_cell(cursor);
        if (!cell)
            return FAIL(error, PERCEPT_BAD_FILE, "a quote is opened and never closed");
        if (row->width < CSV_MAX_COLUMNS) {
            row->cells[row->width++] = cell;
            row->count = *cell ? row->width : row->count;
        } else if (*cell) {
            return FAIL(error, PERCEPT_TOO_LARGE, "it has more than %d columns", CSV_MAX_COLUMNS);
        }
        if (ends_line(*cursor->at))
            break;
    }
    skip_line(cursor);
    return PERCEPT_OK;
}

/* Leaves the cursor at the table's first row, with its separator. */
static bool find_start(csv_cursor *cursor, const csv_layout *layout)
{
    /* A comma comes after those that are used beside a decimal comma. */
    char separators[] = ";\t|, ";
    if (strncasecmp(cursor->at, "sep=", 4) == 0 && !ends_line(cursor->at[4]))
        snprintf(separators, sizeof separators, "%c", cursor->at[4]);
    for (; *cursor->at && cursor->line <= CSV_MAX_TITLE_LINES + 1; skip_line(cursor)) {
        for (const char *separator = separators; (cursor->separator = *separator); separator++) {
            csv_cursor trial = *cursor;
            csv_row row;
            if (read_row(&trial, &row, &(percept_error){0}) == PERCEPT_OK && row.count > 0 && layout->starts(&row))
                return true;
        }
    }
    return false;
}

static percept_status check_text(const percept_file *file, char *copy, percept_error *error)
{
    if (strlen(copy) == file->size && text_is_utf8(copy))
        return PERCEPT_OK;
    text_repair_utf8(copy);
    csv_cursor cursor = {file->bytes, .line = 1};
    while (*cursor.at && *cursor.at == copy[cursor.at - (const char *)file->bytes])
        advance(&cursor);
    return FAIL(error, PERCEPT_BAD_FILE, "line %d is not UTF-8 text; save the file as UTF-8", cursor.line);
}

percept_status csv_read(percept_job *job, const percept_file *file, const csv_layout *layout, void *context)
{
    if (file->size > CSV_MAX_MIB * MEBIBYTE)
        return JOB_FAIL(job, PERCEPT_TOO_LARGE, "it is over the limit of %d MiB", CSV_MAX_MIB);
    csv_cursor cursor = {file->bytes, arena_copy(&job->arena, file->bytes, file->size, &job->error), .line = 1};
    TRY(cursor.cells ? check_text(file, cursor.cells, &job->error) : job_failure(job));
    cursor.at += strncmp(cursor.at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (!find_start(&cursor, layout))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "line 1: expected %s, here or below a title of at most %d lines",
                        layout->first_row, CSV_MAX_TITLE_LINES);
    for (csv_row row; *cursor.at;) {
        if (read_row(&cursor, &row, &job->error) != PERCEPT_OK ||
            (row.count > 0 && layout->take(context, &row) != PERCEPT_OK)) {
            error_prefix(&job->error, "line %d", row.line);
            return job_failure(job);
        }
    }
    return PERCEPT_OK;
}

size_t csv_most_rows(const percept_file *file)
{
    const char *text = file->bytes;
    size_t count = 1;
    for (size_t i = 1; i < MIN(file->size, CSV_MAX_MIB * MEBIBYTE); i++)
        count += ends_line(text[i - 1]) && !ends_line(text[i]);
    return count;
}

const char *csv_cell(const csv_row *row, int place)
{
    return place >= 0 && place < row->count ? row->cells[place] : "";
}

int csv_column(const csv_row *header, const char *name)
{
    for (int place = 0; place < header->count; place++) {
        if (strcasecmp(header->cells[place], name) == 0)
            return place;
    }
    return -1;
}

bool csv_quantity(const char *cell, double *value, const char **suffix)
{
    static const char minus_sign[] = "\u2212";
    bool is_negated = strncmp(cell, minus_sign, strlen(minus_sign)) == 0;
    cell += is_negated ? strlen(minus_sign) : 0;
    char digits[64], *end;
    snprintf(digits, sizeof digits, "%.*s", (int)strspn(cell, "0123456789+-.,eE"), cell);
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';
    *value = strtod(digits, &end) * (is_negated ? -1 : 1);
    *suffix = cell + (end - digits);
    return end > digits && isfinite(*value);
}

bool csv_number(const char *cell, double *value)
{
    const char *suffix;
    return csv_quantity(cell, value, &suffix) && !*suffix;
}

bool csv_is_picture_name(const char *cell)
{
    const char *suffix = strrchr(cell, '.');
    return suffix && fnmatch(".@(jpg|jpeg|png|tif|tiff)", suffix, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}
