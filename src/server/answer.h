/* The fields that every task's answer has. */
#ifndef SERVER_ANSWER_H
#define SERVER_ANSWER_H

#include "image/overlay.h"
#include "server/request.h"

#include <percept/segment.h>

/* Rows for a task's option table. The pictures are named in the order of these bits. */
enum { INCLUDE_OVERLAY = 1, INCLUDE_LABELS = 2, INCLUDE_PROBABILITIES = 4 };
#define MODEL_ROW(offset)                                                                                              \
    {                                                                                                                  \
        "model", OPTION_NAME, offset, .meaning = "A loaded model other than the default."                              \
    }
#define INCLUDE_ROW(offset, ...)                                                                                       \
    {                                                                                                                  \
        "include", OPTION_CHOICES, offset, "Pictures to put in the answer, as base64.",                                \
            .choices = (const char *const[])                                                                           \
        {                                                                                                              \
            __VA_ARGS__, NULL                                                                                          \
        }                                                                                                              \
    }

typedef struct {
    const char *task, *model;
    const char *frame_name;     /* of the positions and orientations */
    const percept_depth *depth; /* or NULL */
    overlay drawing;
    unsigned include; /* the pictures to put in the answer itself */
} task_answer;

/* Sends the common fields followed by those of `findings`, which it takes over, and keeps the result for its links. */
percept_status answer_send(request *req, const task_answer *answer, cJSON *findings);

/* The names of the label picture's values. */
void answer_add_classes(cJSON *json, const percept_segment_model *model);
/* Its label, score, box, area and outline. */
void answer_add_segment(cJSON *item, const percept_segment *segment);

percept_status answer_encode_labels(percept_job *job, const label_runs *labels, percept_file *png);
percept_status answer_encode_probabilities(percept_job *job, const probability_maps *probabilities, int index,
                                           percept_file *png);

/* For an answer with an id and links of its own. */
void answer_add_heading(const request *req, const task_answer *answer, cJSON *json);
void answer_add_timing(const request *req, cJSON *json);

#endif
