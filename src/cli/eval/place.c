/* Maps one traverse of a route in memory, and queries it with others, as the daemon would with default options. */
#include "cli/eval/evaluator.h"
#include "cli/eval/place_scores.h"

#include <libgen.h>
#include <limits.h>
#include <percept/place.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TRAVERSES = 8 };

typedef struct {
    const char *model, *plots;
    int tolerance;
    double first_part;
} eval_options;

typedef struct {
    const percept_place_model *model;
    const percept_vocabulary *vocabulary;
    percept_place_index *index;
    uint8_t *descriptors;
    size_t descriptor_bytes, count;
} memory_map;

static percept_status stored_descriptors(void *context, int64_t id, uint8_t *descriptors, percept_error *error)
{
    const memory_map *map = context;
    memcpy(descriptors, map->descriptors + id * map->descriptor_bytes, map->descriptor_bytes);
    return PERCEPT_OK;
}

/* Adds the picture to the map or, given trials, asks the map about it by both methods. */
static percept_status take_picture(percept_job *job, memory_map *map, const char *path, int64_t frame,
                                   place_trial *trials)
{
    percept_image image;
    percept_view view;
    TRY(cli_read_image(job, path, &image));
    TRY(percept_place_describe(job, map->model, map->vocabulary, &image, &view));
    if (!trials) {
        memcpy(map->descriptors + frame * map->descriptor_bytes, view.descriptors, map->descriptor_bytes);
        return percept_place_index_add(map->index, frame, NULL, NULL, view.words, &job->error);
    }
    for (place_trial *trial = trials; trial < trials + 2; trial++) {
        percept_place_options options = {PLACE_TOP, .words_only = trial->words_only};
        percept_places found;
        TRY(percept_find_place(job, map->model, map->index, stored_descriptors, map, &view, 1, &options, &found));
        place_outcome outcome = {INT_MAX, INT_MAX, .matched = found.verdict == PERCEPT_PLACE_MATCHED};
        for (int i = found.count - 1; i >= 0; i--) {
            outcome.first_error = (int)labs(found.candidates[i].id - frame);
            outcome.top_error = MIN(outcome.top_error, outcome.first_error);
            outcome.score = found.candidates[i].score;
        }
        trial->outcomes[frame] = outcome;
    }
    return PERCEPT_OK;
}

static percept_status take_traverse(const cli_call *call, memory_map *map, const char *folder, place_trial *trials)
{
    percept_job *whole = call->job;
    path_list pictures;
    TRY(walk_pictures(whole, folder, &pictures));
    if (!trials && !(map->descriptors = job_alloc(whole, map->count = pictures.count, map->descriptor_bytes)))
        return job_failure(whole);
    if (pictures.count != map->count)
        return JOB_FAIL(whole, PERCEPT_BAD_FILE,
                        "%s has %zu pictures and the reference %zu; the n-th of each must show the same place", folder,
                        pictures.count, map->count);
    char *name = arena_printf(&whole->arena, &whole->error, "%s", folder);
    for (int words = 0; trials && words < 2; words++) {
        trials[words] = (place_trial){
            name ? arena_printf(&whole->arena, &whole->error, "%s, %s", basename(name), words ? "words" : "verified")
                 : NULL,
            words, job_alloc(whole, pictures.count, sizeof(place_outcome)), pictures.count};
        if (!trials[words].name || !trials[words].outcomes)
            return job_failure(whole);
    }
    for (size_t i = 0; i < pictures.count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, pictures.paths[i], take_picture(job, map, pictures.paths[i], (int64_t)i, trials)));
        cli_progress(trials ? "querying" : "mapping", (double)i + 1, (double)pictures.count);
    }
    return PERCEPT_OK;
}

static percept_status score_traverses(const cli_call *call, memory_map *map)
{
    const eval_options *options = call->options;
    percept_job *job = call->job;
    map->vocabulary = percept_place_model_vocabulary(map->model);
    map->descriptor_bytes = percept_vocabulary_descriptor_bytes(map->vocabulary);
    if (!(map->index = percept_place_index_create(map->vocabulary)))
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for the index");
    place_trial trials[2 * MAX_TRAVERSES] = {0};
    int count = 2 * (call->word_count - 1);
    for (int i = 0; i < call->word_count; i++)
        TRY(take_traverse(call, map, call->words[i], i > 0 ? &trials[2 * (i - 1)] : NULL));
    const char *title =
        arena_printf(&job->arena, &job->error, "%s on a map of %s", options->model, basename(call->words[0]));
    if (!title)
        return job_failure(job);
    printf("%s: %zu keyframes; right means within %d frames\n", title, map->count, options->tolerance);
    TRY(place_scores_print(job, trials, count, options->tolerance, options->first_part));
    return options->plots ? place_scores_plot(job, trials, count, options->tolerance, title, options->plots)
                          : PERCEPT_OK;
}

static percept_status score_model(evaluator *eval)
{
    memory_map map = {.model = eval->model};
    percept_status status = score_traverses(eval->call, &map);
    percept_place_index_destroy(map.index);
    return status;
}

static percept_status evaluate(const cli_call *call)
{
    return evaluate_with(call, &place_task, ((const eval_options *)call->options)->model, score_model);
}

#define AT(field) offsetof(eval_options, field)

const cli_command eval_place_command = {
    "eval place",
    "REFERENCE_DIR QUERY_DIR...",
    "Score place recognition on traverses whose n-th pictures show the same place.",
    2,
    1 + MAX_TRAVERSES,
    (const option_row[]){
        CLI_MODEL_ROW(AT(model), DEFAULT_PLACE_MODEL),
        {"tolerance", OPTION_INTEGER, AT(tolerance), "How many frames off still counts as right.", "2", .max = 1e6},
        {"first-part", OPTION_NUMBER, AT(first_part), "The share of the route to report apart, as the one tuned on.",
         "0.3", .max = 1},
        {"plots", OPTION_TEXT, AT(plots), "Write PREFIX-precision.svg and PREFIX-tolerance.svg.", .form = "PREFIX",
         .max = 4000},
        {0},
    },
    sizeof(eval_options),
    evaluate,
};
