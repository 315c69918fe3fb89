/* Runs a task through its row, as the daemon does, on the frames of a dataset. */
#ifndef CLI_EVAL_EVALUATOR_H
#define CLI_EVAL_EVALUATOR_H

#include "cli/cli.h"
#include "service/task.h"

#define EVALUATED_MODEL "given"

typedef struct {
    const cli_call *call;
    model_catalogue *catalogue;   /* holds the model, as EVALUATED_MODEL and the default */
    const void *model;            /* NULL if none was named */
    const percept_object *object; /* stands in for the stored one that a request names */
} evaluator;

/* Calls `score` with a model of the task loaded. It is given as for cli_model_folder, or as NULL if the task can do
 * without. */
percept_status evaluate_with(const cli_call *call, const task_row *task, const char *model,
                             percept_status (*score)(evaluator *eval));

/* Loads one more model as its task's default, until `score` returns. The name "none" loads nothing. */
percept_status evaluator_load(evaluator *eval, const task_row *task, const char *model);

// clang-format off
#define SEGMENTER_ROW(offset) {"segmenter", OPTION_TEXT, offset, "The model that finds the objects, or none.", \
    "objects", .form = "NAME|DIR", .max = 4000}
// clang-format on

/* The request's options are those of `query`, written name=value&..., and then each flag that was given and is also an
 * option of the task. `found` gets the first `size` bytes of what the task found, which are the library's result. */
percept_status evaluator_ask(const evaluator *eval, const task_row *task, percept_job *job, const percept_frame *frame,
                             const char *query, void *found, size_t size);

#endif
