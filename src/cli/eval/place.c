/* Maps one traverse of a route in memory, and queries it with others, as the daemon would with default options. */
#include "cli/datasets/rooms.h"
#include "cli/eval/evaluator.h"
#include "cli/eval/place/memory_map.h"
#include "cli/eval/place_scores.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TRAVERSES = 8 };

typedef struct {
    memory_map map;
    absent_tally absent;
    place_trial *trials; /* the two of the traverse in hand */
} route_test;

typedef percept_status picture_step(percept_job *job, route_test *test, const place_query *query, int64_t frame);

static bool asks_absent(const route_test *test)
{
    return ((const place_eval_options *)test->map.call->options)->absent;
}

static percept_status map_picture(percept_job *job, route_test *test, const place_query *query, int64_t frame)
{
    if (asks_absent(test))
        TRY(absent_ask(job, &test->map, query, ABSENT_WHILE_MAPPING, frame, &test->absent));
    return memory_map_add(job, &test->map, query, NULL);
}

static percept_status ask_picture(percept_job *job, route_test *test, const place_query *query, int64_t frame)
{
    for (place_trial *trial = test->trials; trial < test->trials + 2; trial++) {
        percept_places found;
        TRY(memory_map_ask(job, &test->map, query, (percept_place_options){PLACE_TOP, .words_only = trial->words_only},
                           &found));
        place_outcome outcome = {INT_MAX, INT_MAX, .matched = found.verdict == PERCEPT_PLACE_MATCHED};
        for (int i = found.count - 1; i >= 0; i--) {
            outcome.first_error = (int)labs(found.candidates[i].id - frame);
            outcome.top_error = MIN(outcome.top_error, outcome.first_error);
            outcome.score = found.candidates[i].score;
        }
        trial->outcomes[frame] = outcome;
    }
    for (absent_trial trial = ABSENT_LEFT_OUT; asks_absent(test) && trial <= ABSENT_TWENTY; trial++)
        TRY(absent_ask(job, &test->map, query, trial, frame, &test->absent));
    return PERCEPT_OK;
}

static percept_status ask_stranger(percept_job *job, route_test *test, const place_query *query, int64_t frame)
{
    return absent_ask(job, &test->map, query, ABSENT_ELSEWHERE, frame, &test->absent);
}

static percept_status take_picture(percept_job *job, route_test *test, const char *path, int64_t frame,
                                   picture_step *step)
{
    place_query query = {.name = path};
    TRY(cli_read_image(job, path, &query.frame.image));
    TRY(memory_map_describe(job, &test->map, &query));
    return step(job, test, &query, frame);
}

static percept_status take_pictures(route_test *test, const path_list *pictures, picture_step *step)
{
    const cli_call *call = test->map.call;
    for (size_t i = 0; i < pictures->count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, pictures->paths[i], take_picture(job, test, pictures->paths[i], (int64_t)i, step)));
        cli_progress(step == map_picture ? "mapping" : "querying", (double)i + 1, (double)pictures->count);
    }
    return PERCEPT_OK;
}

static percept_status ask_traverse(route_test *test, const char *folder, place_trial trials[2])
{
    percept_job *whole = test->map.call->job;
    path_list pictures;
    TRY(walk_pictures(whole, folder, &pictures));
    if (pictures.count != test->map.count)
        return JOB_FAIL(whole, PERCEPT_BAD_FILE,
                        "%s has %zu pictures and the reference %zu; the n-th of each must show the same place", folder,
                        pictures.count, test->map.count);
    char *name = arena_printf(&whole->arena, &whole->error, "%s", folder);
    for (int words = 0; words < 2; words++) {
        trials[words] = (place_trial){
            name ? arena_printf(&whole->arena, &whole->error, "%s, %s", basename(name), words ? "words" : "verified")
                 : NULL,
            words, job_alloc(whole, pictures.count, sizeof(place_outcome)), pictures.count};
        if (!trials[words].name || !trials[words].outcomes)
            return job_failure(whole);
    }
    test->trials = trials;
    return take_pictures(test, &pictures, ask_picture);
}

static percept_status score_traverses(const cli_call *call, const percept_place_model *model)
{
    const place_eval_options *options = call->options;
    percept_job *job = call->job;
    route_test test = {0};
    path_list pictures, strangers = {0};
    TRY(walk_pictures(job, call->words[0], &pictures));
    if (options->elsewhere)
        TRY(walk_pictures(job, options->elsewhere, &strangers));
    TRY(memory_map_create(call, model, pictures.count, &test.map));
    TRY(take_pictures(&test, &pictures, map_picture));
    place_trial trials[2 * MAX_TRAVERSES] = {0};
    int count = 2 * (call->word_count - 1);
    for (int i = 1; i < call->word_count; i++)
        TRY(ask_traverse(&test, call->words[i], &trials[2 * (i - 1)]));
    TRY(take_pictures(&test, &strangers, ask_stranger));
    const char *title =
        arena_printf(&job->arena, &job->error, "%s on a map of %s", options->model, basename(call->words[0]));
    if (!title)
        return job_failure(job);
    printf("%s: %zu keyframes; right means within %d frames\n", title, test.map.count, options->tolerance);
    TRY(place_scores_print(job, trials, count, options->tolerance, options->first_part));
    absent_print(&test.absent);
    return options->plots ? place_scores_plot(job, trials, count, options->tolerance, title, options->plots)
                          : PERCEPT_OK;
}

static percept_status score_model(evaluator *eval)
{
    const cli_call *call = eval->call;
    bool has_poses = room_has_poses(call->job, call->words[0]);
    static const char *const flags[2][7] = {{"camera", "min-distance"},
                                            {"tolerance", "first-part", "plots", "absent", "gap", "elsewhere"}};
    for (const char *const *flag = flags[has_poses]; *flag; flag++) {
        if (options_given(call->given, *flag))
            return JOB_FAIL(call->job, PERCEPT_BAD_OPTION, "%s: it has no effect, since %s has %s poses.txt", *flag,
                            call->words[0], has_poses ? "a" : "no");
    }
    return (has_poses ? place_score_poses : score_traverses)(call, eval->model);
}

static percept_status evaluate(const cli_call *call)
{
    return evaluate_with(call, &place_task, ((const place_eval_options *)call->options)->model, score_model);
}

#define AT(field) offsetof(place_eval_options, field)

const cli_command eval_place_command = {
    "eval place",
    "REFERENCE_DIR QUERY_DIR...",
    "Score place recognition on traverses whose n-th pictures show the same place, or poses on folders with poses.txt.",
    2,
    1 + MAX_TRAVERSES,
    (const option_row[]){
        CLI_MODEL_ROW(AT(model), DEFAULT_PLACE_MODEL),
        {"tolerance", OPTION_INTEGER, AT(tolerance), "How many frames off still counts as right.", "2", .max = 1e6},
        {"first-part", OPTION_NUMBER, AT(first_part), "The share of the route to report apart, as the one tuned on.",
         "0.3", .max = 1},
        {"plots", OPTION_TEXT, AT(plots), "Write PREFIX-precision.svg and PREFIX-tolerance.svg.", .form = "PREFIX",
         .max = 4000},
        {"absent", OPTION_SWITCH, AT(absent), "Also ask with the true place left out, in five ways.",
         .fallback = "true"},
        {"gap", OPTION_INTEGER, AT(gap), "The frames to leave out on either side of the true one.", "15", .max = 1e6},
        {"elsewhere", OPTION_TEXT, AT(elsewhere), "Also ask with these pictures of other places.", .form = "DIR",
         .max = 4000},
        {"camera", OPTION_TEXT, AT(camera), "With poses: the camera. Default: camera.json beside REFERENCE_DIR.",
         .form = "FILE", .max = 4000},
        {"min-distance", OPTION_NUMBER, AT(min_distance),
         "With poses: leave out the keyframes within this many metres of each query.", "0", .max = 1e6},
        {0},
    },
    sizeof(place_eval_options),
    evaluate,
};
