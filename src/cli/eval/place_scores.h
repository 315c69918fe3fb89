/* The measures of place recognition, from how far each query's answers fell from the truth. */
#ifndef CLI_EVAL_PLACE_SCORES_H
#define CLI_EVAL_PLACE_SCORES_H

#include "core/job.h"

enum { PLACE_MAX_TOLERANCE = 40, PLACE_TOP = 5 };

typedef struct {
    int first_error, top_error; /* in frames: of the first candidate, and the least of five; INT_MAX with none */
    double score;               /* of the first */
    bool matched;
} place_outcome;

/* One traverse, by one method. */
typedef struct {
    const char *name;
    bool words_only;
    place_outcome *outcomes;
    size_t count;
} place_trial;

/* Prints recall for all the queries, for the first `early_share` of them and for the rest. */
percept_status place_scores_print(percept_job *job, const place_trial *trials, int count, int tolerance,
                                  double early_share);

/* Writes PREFIX-precision.svg and PREFIX-tolerance.svg. The trials come in pairs, one by each method. */
percept_status place_scores_plot(percept_job *job, const place_trial *trials, int count, int tolerance,
                                 const char *title, const char *prefix);

#endif
