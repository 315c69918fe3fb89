/* A cell's photographs, in JPEGImages, and verdicts.csv, which gives the truth for each. */
#ifndef CLI_DATASETS_VERDICTS_H
#define CLI_DATASETS_VERDICTS_H

#include "cli/datasets/verdict_rows.h"

#define VERDICTS_RANGE_ROW(offset)                                                                                     \
    {                                                                                                                  \
        "range", OPTION_NUMBER, offset, "The sensor's reading, in metres, for rows that have none.",                   \
            .min = 1e-6, .max = PERCEPT_COLLISION_MAX_RANGE                                                            \
    }

/* `range` stands in for those that are missing, unless it is 0. */
percept_status verdicts_read(percept_job *job, const char *folder, double range, verdict_table *table);
percept_status verdicts_read_frame(percept_job *job, const verdict_table *table, size_t index, percept_frame *frame);

#endif
