/* Trains the published method: first the forest, and then each affordance within the boxes that it finds. */
#include "cli/cli.h"
#include "cli/datasets/umd.h"
#include "core/file.h"
#include "core/pool.h"
#include "tasks/affordance/learning.h"

#include <cblas.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *output;
    double focal;
    int scheme, per_folder;
} train_options;

typedef struct {
    const train_options *options;
    feature_map *maps;
    const uint8_t **labels;
    part_example *examples;
    int frame_count, count, most_nodes;
    part_learner learners[PERCEPT_AFFORDANCES];
    sparse_crf model;
    atomic_int done;
} training;

/* The map and labels go to the command's job. The map stays empty for a frame with no table. */
static percept_status read_frame(percept_job *job, percept_job *owner, double focal, const char *stem, feature_map *map,
                                 const uint8_t **labels)
{
    percept_frame frame;
    label_picture truth;
    height_map surface;
    TRY(umd_read(job, stem, focal, false, &frame, &truth));
    TRY(height_map_create(job, &frame, &FEATURE_SURFACE, &surface));
    *map = (feature_map){0};
    if (surface.support.kind != SUPPORT_SEEN)
        return PERCEPT_OK;
    TRY(features_compute(job, &surface, map));
    size_t cells = (size_t)map->columns * map->rows;
    uint8_t *reduced = arena_alloc(&owner->arena, cells, 1, &job->error);
    if (!(map->values = arena_copy(&owner->arena, map->values, cells * sizeof *map->values, &job->error)) ||
        !(*labels = reduced))
        return job_failure(job);
    for (int row = 0; row < map->rows; row++) {
        size_t v = MIN((int)((row + 0.5) / surface.how.scale_v), truth.height - 1);
        for (int column = 0; column < map->columns; column++)
            *reduced++ =
                truth.labels[v * truth.width + MIN((int)((column + 0.5) / surface.how.scale_u), truth.width - 1)];
    }
    return PERCEPT_OK;
}

/* Folders take turns, and a short one is gone through again, so that a few real frames count beside many rendered. */
static percept_status read_folders(const cli_call *call, training *run)
{
    path_list *stems = job_alloc(call->job, call->word_count, sizeof *stems);
    size_t longest = 0, folders = call->word_count;
    for (size_t i = 0; i < folders; i++) {
        TRY(stems ? umd_stems(call->job, call->words[i], "train", &stems[i]) : job_failure(call->job));
        longest = MAX(longest, stems[i].count = MIN(stems[i].count, (size_t)run->options->per_folder));
    }
    run->maps = job_alloc(call->job, longest * folders, sizeof *run->maps);
    run->labels = job_zeroed(call->job, longest * folders, sizeof *run->labels);
    if (!stems || !run->maps || !run->labels)
        return job_failure(call->job);
    for (size_t index = 0; index < longest * folders; index++) {
        const path_list *own = &stems[index % folders];
        if (index / folders >= own->count) {
            run->maps[index] = run->maps[index - own->count * folders];
            run->labels[index] = run->labels[index - own->count * folders];
            continue;
        }
        const char *stem = own->paths[index / folders];
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(
            call, job, stem,
            read_frame(job, call->job, run->options->focal, stem, &run->maps[index], &run->labels[index])));
        cli_progress("reading", (double)index + 1, (double)(longest * folders));
    }
    for (size_t index = 0; index < longest * folders; index++) {
        run->maps[run->frame_count] = run->maps[index];
        run->labels[run->frame_count] = run->labels[index];
        run->frame_count += run->maps[index].values != NULL;
    }
    return run->frame_count > 0 ? PERCEPT_OK
                                : JOB_FAIL(call->job, PERCEPT_BAD_FILE, "no frame shows a table; is --focal right?");
}

static percept_status make_examples(percept_job *job, training *run)
{
    if (!(run->examples = job_alloc(job, run->frame_count, sizeof *run->examples)))
        return job_failure(job);
    uint64_t seed = 1;
    for (int i = 0; i < run->frame_count; i++) {
        part_example example = {run->maps[i], .labels = run->labels[i]};
        uint8_t *inside;
        TRY(forest_find_boxes(job, &run->model.forest, &example.map, &inside));
        TRY(field_create(job, inside, example.map.columns, example.map.rows, &example.field));
        if (example.field.count == 0)
            continue;
        /* Shuffled as they come, since lists are often sorted by tool. */
        int place = (int)(random_next(&seed) % ++run->count);
        run->examples[run->count - 1] = place < run->count - 1 ? run->examples[place] : example;
        run->examples[place] = example;
        run->most_nodes = MAX(run->most_nodes, example.field.count);
    }
    return run->count > 0
               ? PERCEPT_OK
               : JOB_FAIL(job, PERCEPT_BAD_FILE, "the forest finds no part in any frame; are they labelled?");
}

static void learn_parts(void *context, pool_part share)
{
    training *run = context;
    for (int index = share.index; index < PERCEPT_AFFORDANCES; index += share.count) {
        part_learn(&run->learners[index], run->examples, run->count, run->options->scheme, &run->model.parts[index]);
        fprintf(stderr, "learnt %s, %d of %d\n", percept_affordance_name(index + 1), ++run->done, PERCEPT_AFFORDANCES);
    }
}

static percept_status write_model(percept_job *job, const training *run)
{
    static const char manifest[] = "{\n  \"format\": 1,\n  \"task\": \"affordance\",\n  \"method\": \"sparse-crf\",\n"
                                   "  \"description\": \"sparse dictionaries and CRFs over geometric features\"\n}\n";
    const char *folder = run->options->output, *weights = cli_path(job, folder, SPARSE_CRF_FILE),
               *json = cli_path(job, folder, "model.json");
    TRY(weights && json ? sparse_crf_save(job, &run->model, weights) : job_failure(job));
    TRY(file_write(json, manifest, strlen(manifest), &job->error));
    printf("wrote %s\n", folder);
    return PERCEPT_OK;
}

static percept_status train(const cli_call *call)
{
    percept_job *job = call->job;
    training *run = job_zeroed(job, 1, sizeof *run);
    const train_options *options = call->options;
    const char *existing = cli_path(job, options->output, "model.json");
    if (!run || !existing)
        return job_failure(job);
    if (access(existing, F_OK) == 0)
        return JOB_FAIL(job, PERCEPT_CONFLICT, "%s holds a model already; name a new folder with --output",
                        options->output);
    run->options = options;
    openblas_set_num_threads(1);
    TRY(read_folders(call, run));
    TRY(file_make_folders(options->output, 0777, &job->error));
    fputs("growing the forest\n", stderr);
    TRY(forest_learn(job, run->maps, run->labels, run->frame_count, &run->model.forest));
    TRY(make_examples(job, run));
    for (int index = 0; index < PERCEPT_AFFORDANCES; index++)
        TRY(learner_create(job, index + 1, run->most_nodes, &run->learners[index]));
    pool_run(job->resources.pool, PERCEPT_AFFORDANCES, learn_parts, run);
    return write_model(job, run);
}

#define AT(field) offsetof(train_options, field)

const cli_command train_affordance_command = {
    "train affordance",
    "DIR...",
    "Train sparse dictionaries and CRFs on folders in UMD's layout. Each folder counts alike.",
    1,
    64,
    (const option_row[]){
        {"output", OPTION_TEXT, AT(output), "The model folder to make.", "my-sparse-crf", "DIR", .max = 4000},
        UMD_FOCAL_ROW(AT(focal)),
        {"per-folder", OPTION_INTEGER, AT(per_folder), "The most frames to take from each.", "600", .min = 1,
         .max = 1e6},
        {"learning", OPTION_CHOICE, AT(scheme), "joint is the published way; the others are for comparison.", "joint",
         .choices = (const char *const[]){"joint", "in-turn", "coding", NULL}},
        {0},
    },
    sizeof(train_options),
    train,
};
