/* Makes a map again under another model, from its thumbnails. The old file is only read. */
#include "cli/cli.h"
#include "core/file.h"
#include "store/maps/map.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *model;
} reindex_options;

typedef struct {
    percept_place_model *model;
    place_map *from, *to;
} reindexing;

/* Copies the keyframes after `*last`, in one transaction. */
static percept_status copy_batch(percept_job *job, const reindexing *work, int64_t *last, int *count)
{
    enum { BATCH = 32 };
    keyframe facts[BATCH];
    new_keyframe added[BATCH], *batch[BATCH];
    *count = BATCH;
    TRY(map_list(work->from, job, *last + 1, facts, count));
    for (int i = 0; i < *count; i++) {
        percept_image image;
        batch[i] = &added[i];
        added[i] = (new_keyframe){facts[i], .outcome = &job->error};
        *last = facts[i].id;
        TRY(map_content(work->from, job, *last, &added[i].content));
        TRY(percept_image_decode(job, &added[i].content.thumbnail, &image));
        TRY(percept_place_describe(job, work->model, work->to->vocabulary, &image, &added[i].view));
    }
    map_insert(work->to, batch, *count);
    return job->error.status;
}

static percept_status copy_all(const cli_call *call, reindexing *work, const char *folder, const char *scratch)
{
    percept_error *error = &call->job->error;
    char *name = arena_copy(&call->job->arena, folder, strlen(folder), error);
    if (!name || !text_is_name(name = basename(name)))
        return FAIL(error, PERCEPT_BAD_OPTION, "model: its folder's name must match " NAME_PATTERN);
    TRY(error_within(call->words[0], map_open(call->words[0], MAP_VERIFIED, &work->from, error), error));
    TRY(percept_place_model_load(folder, call->kernels, &work->model, error));
    TRY(error_within(scratch, map_create(scratch, name, percept_place_model_vocabulary(work->model), error), error));
    TRY(map_open(scratch, MAP_WRITABLE, &work->to, error));
    size_t total = percept_place_index_count(work->from->index), done = 0;
    int64_t last = 0;
    for (int count = 1; count > 0; done += count) {
        percept_job *job;
        cli_progress("indexing", (double)done, (double)total);
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, call->words[0], copy_batch(job, work, &last, &count)));
    }
    percept_file mask;
    TRY(map_mask_file(work->from, call->job, &mask));
    TRY(map_set_mask(work->to, mask, error));
    TRY(map_continue_ids(work->to, work->from, error));
    TRY(map_checkpoint(work->to, error));
    printf("indexed %zu keyframes with %s\n", done, name);
    return PERCEPT_OK;
}

static percept_status reindex(const cli_call *call)
{
    percept_job *job = call->job;
    const char *output = call->words[1], *folder, *scratch = arena_printf(&job->arena, &job->error, "%s.part", output);
    if (access(output, F_OK) == 0)
        return JOB_FAIL(job, PERCEPT_CONFLICT, "%s exists already; name a new file", output);
    TRY(scratch ? cli_model_folder(job, ((const reindex_options *)call->options)->model, &folder) : job_failure(job));
    database_discard(scratch);
    reindexing work = {0};
    percept_status status = copy_all(call, &work, folder, scratch);
    map_close(work.to);
    map_close(work.from);
    percept_place_model_destroy(work.model);
    if (status == PERCEPT_OK)
        status = file_move(scratch, output, &job->error);
    database_discard(scratch);
    return status;
}

const cli_command reindex_command = {
    "reindex",
    "OLD.db NEW.db",
    "Index an exported map again under another model, keeping its ids, labels, poses, pictures, depth and mask.",
    2,
    2,
    (const option_row[]){
        CLI_MODEL_ROW(offsetof(reindex_options, model), DEFAULT_PLACE_MODEL),
        {0},
    },
    sizeof(reindex_options),
    reindex,
};
