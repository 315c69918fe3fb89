#include "cli/eval/evaluator.h"

#include <stdio.h>
#include <string.h>

static percept_status load(evaluator *eval, const task_row *task, const char *model)
{
    percept_job *job = eval->call->job;
    const char *folder;
    catalogue_entry *entry = &eval->catalogue->entries[eval->catalogue->count];
    *entry = (catalogue_entry){.task = task, .is_default = true};
    snprintf(entry->name, sizeof entry->name, "%s", eval->catalogue->count == 0 ? EVALUATED_MODEL : task->name);
    TRY(cli_model_folder(job, model, &folder));
    TRY(manifest_read(folder, &entry->manifest, &job->error));
    snprintf(entry->manifest.task, sizeof entry->manifest.task, "%s", task->name);
    TRY(task->loader->load(folder, eval->call->kernels, &entry->model, &job->error));
    eval->catalogue->count++;
    return PERCEPT_OK;
}

percept_status evaluate_with(const cli_call *call, const task_row *task, const char *model,
                             percept_status (*score)(evaluator *eval))
{
    evaluator eval = {call, .catalogue = job_zeroed(call->job, 1, sizeof *eval.catalogue)};
    if (!eval.catalogue)
        return job_failure(call->job);
    if (!model && options_find(call->given, "model"))
        return JOB_FAIL(call->job, PERCEPT_BAD_OPTION, "model: required; give --model with a name or a folder's path");
    if (model) {
        TRY(load(&eval, task, model));
        eval.model = eval.catalogue->entries[0].model;
    }
    percept_status status = score(&eval);
    for (const catalogue_entry *entry = eval.catalogue->entries;
         entry < eval.catalogue->entries + eval.catalogue->count; entry++)
        entry->task->loader->destroy(entry->model);
    return status;
}

percept_status evaluator_load(evaluator *eval, const task_row *task, const char *model)
{
    return strcmp(model, "none") == 0 ? PERCEPT_OK : load(eval, task, model);
}

/* Flags of text are the command's own, such as a model's path. */
static percept_status pass_flag(const option_row *row, const void *field, option_set *options)
{
    const option_numbers *pair = field;
    char name[NAME_SIZE], text[64] = "";
    snprintf(name, sizeof name, "%s", row->name);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    if (row->type == OPTION_SWITCH || row->type == OPTION_CHOICE)
        snprintf(text, sizeof text, "%s",
                 row->choices           ? row->choices[*(const int *)field]
                 : *(const bool *)field ? "true"
                                        : "false");
    else if (row->type == OPTION_NUMBER)
        snprintf(text, sizeof text, "%.17g", *(const double *)field);
    else if (row->type == OPTION_NUMBERS && pair->count == 2)
        snprintf(text, sizeof text, "%.17g,%.17g", pair->values[0], pair->values[1]);
    return *text && options_find(options, name) && !options_given(options, name) ? options_assign(options, name, text)
                                                                                 : PERCEPT_OK;
}

percept_status evaluator_ask(const evaluator *eval, const task_row *task, percept_job *job, const percept_frame *frame,
                             const char *query, void *found, size_t size)
{
    request req = {job, .catalogue = eval->catalogue, .object = eval->object};
    char *rest = query ? arena_printf(&job->arena, &job->error, "%s", query) : NULL;
    TRY(rest ? request_start_options(&req, task->options) : job_failure(job));
    for (char *value; (value = strsep(&rest, "&")) && *value;) {
        const char *name = strsep(&value, "=");
        TRY(options_assign(&req.options, name, value));
    }
    for (const option_row *row = eval->call->given->groups[0].rows; row->name; row++) {
        if (options_given(eval->call->given, row->name))
            TRY(pass_flag(row, (const char *)eval->call->options + row->offset, &req.options));
    }
    task_call call;
    TRY(task_run(task, &req, frame, &call));
    memcpy(found, call.found, size);
    return PERCEPT_OK;
}
