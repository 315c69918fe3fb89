/* The text of verdicts.csv, with its lengths in whichever unit a heading or a cell names. */
#ifndef CLI_DATASETS_VERDICT_ROWS_H
#define CLI_DATASETS_VERDICT_ROWS_H

#include "core/job.h"

#include <percept/frame.h>

typedef struct {
    const char *name;   /* without a suffix */
    const char *camera; /* names cameras/NAME.json, or is NULL */
    bool collides;
    double range;
    double clearance; /* metres, or NAN if not known */
    int line;
} verdict_row;

typedef struct {
    const char *folder;
    verdict_row *rows;
    size_t count;
} verdict_table;

/* `range` stands in for those that are missing, unless it is 0. */
percept_status verdict_rows_parse(percept_job *job, const percept_file *file, double range, verdict_table *table);

#endif
