/* Tables as spreadsheets and scripts save them: RFC 4180 with any usual separator, below a title or Excel's `sep=`. */
#ifndef CLI_DATASETS_CSV_H
#define CLI_DATASETS_CSV_H

#include "core/job.h"

#include <percept/frame.h>

enum { CSV_MAX_COLUMNS = 256, CSV_MAX_TITLE_LINES = 100, CSV_MAX_MIB = 16 };

typedef struct {
    const char *cells[CSV_MAX_COLUMNS]; /* trimmed; they last as long as the job */
    int count;                          /* up to the last cell that holds something */
    int width;                          /* with the empty cells after that */
    int line;                           /* from 1 */
    char separator;
} csv_row;

typedef struct {
    const char *first_row; /* in words, for a refusal */
    /* Whether the table starts here. Each line is offered, split in each way, and those before are its title. */
    bool (*starts)(const csv_row *row);
    /* Gets that row and every later one that is not empty. */
    percept_status (*take)(void *context, const csv_row *row);
} csv_layout;

/* A failure names its line. The file's bytes are followed by a NUL. */
percept_status csv_read(percept_job *job, const percept_file *file, const csv_layout *layout, void *context);

/* At least as many as csv_read will hand over. */
size_t csv_most_rows(const percept_file *file);

/* Empty for a place that the row lacks, -1 among them. */
const char *csv_cell(const csv_row *row, int place);

/* The place of a heading in any case, or -1. */
int csv_column(const csv_row *header, const char *name);

/* A finite one, with a decimal point or comma. The first gives what follows it, and the second allows nothing there. */
bool csv_quantity(const char *cell, double *value, const char **suffix);
bool csv_number(const char *cell, double *value);

bool csv_is_picture_name(const char *cell);

#endif
