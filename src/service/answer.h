/* A task's answer: the fields that every one has, its pictures, and its place among the results. */
#ifndef SERVICE_ANSWER_H
#define SERVICE_ANSWER_H

#include "service/task.h"

/* The handler of every task's route. */
percept_status answer_task(request *req);

percept_status answer_encode_labels(percept_job *job, const label_runs *labels, percept_file *png);
percept_status answer_encode_probabilities(percept_job *job, const probability_maps *probabilities, int index,
                                           percept_file *png);

/* For an answer with an id and links of its own. */
void answer_add_heading(const char *task, const task_call *call, cJSON *json);
void answer_add_timing(const request *req, cJSON *json);

#endif
