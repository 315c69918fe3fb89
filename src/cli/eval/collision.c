/* The confusion table of the verdicts that the daemon would give. */
#include "cli/datasets/labelled.h"
#include "cli/datasets/verdicts.h"
#include "cli/eval/evaluator.h"
#include "cli/eval/label_tally.h"
#include "tasks/collision/model.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { COLLIDING, CLEAR, ROOMY, TRUTHS, VERDICTS = PERCEPT_VERDICT_CLEAR + 1 };
static const double ROOMY_METRES = 0.02;

typedef struct {
    const char *model;
    double range, margin;
    option_numbers window;
    bool each;
} eval_options;

typedef struct {
    const eval_options *asked;
    const evaluator *eval;
    verdict_table table;
    labelled_set masks; /* its folder is NULL if there are none */
    size_t confusion[TRUTHS][VERDICTS], reasons[PERCEPT_COLLISION_REASON_COUNT];
    label_tally pixels;
} evaluation;

static percept_status score_picture(percept_job *job, evaluation *run, size_t index)
{
    const verdict_row *row = &run->table.rows[index];
    percept_frame frame;
    percept_collision found;
    const char *query = arena_printf(&job->arena, &job->error, "range=%.17g", row->range);
    TRY(verdicts_read_frame(job, &run->table, index, &frame));
    TRY(evaluator_ask(run->eval, &collision_task, job, &frame, query, &found, sizeof found));
    run->confusion[row->collides ? COLLIDING : CLEAR][found.verdict]++;
    run->confusion[ROOMY][found.verdict] += row->clearance >= ROOMY_METRES;
    run->reasons[found.reason]++;
    if (run->asked->each)
        printf("%s\ttruly %s\t%s\t%s\tclearance %.1f\tprobability %.3f\n", row->name,
               row->collides ? "collision" : "clear", percept_verdict_name(found.verdict),
               percept_collision_reason_name(found.reason), found.clearance, found.probability);
    const uint8_t *truth = NULL;
    if (run->masks.folder)
        TRY(labelled_read_mask(job, &run->masks, row->name, &frame.image, &truth));
    if (truth)
        tally_add(&run->pixels, truth, found.labels, (size_t)frame.image.width * frame.image.height);
    return PERCEPT_OK;
}

static void print_tables(const evaluation *run)
{
    static const char *const truths[] = {"collision", "clear", "  by 20 mm or more"};
    size_t totals[TRUTHS] = {0};
    printf("%s on %zu photographs\n\n%-20s %16s %16s %16s\n", run->asked->model, run->table.count, "truth",
           "called clear", "collision", "unknown");
    for (int truth = 0; truth < TRUTHS; truth++) {
        const size_t *row = run->confusion[truth];
        if ((totals[truth] = row[0] + row[1] + row[2]) == 0)
            continue;
        printf("%-20s", truths[truth]);
        for (int verdict = VERDICTS - 1; verdict >= 0; verdict--)
            printf(" %7zu %7.1f%%", row[verdict], 100.0 * (double)row[verdict] / (double)totals[truth]);
        putchar('\n');
    }
    putchar('\n');
    for (int reason = 0; reason < PERCEPT_COLLISION_REASON_COUNT; reason++) {
        if (run->reasons[reason] > 0)
            printf("%-22s %5zu\n", percept_collision_reason_name(reason), run->reasons[reason]);
    }
    if (run->masks.folder)
        printf("\nmean IoU %.4f\n", tally_mean_iou(&run->pixels));
    if (run->confusion[COLLIDING][PERCEPT_VERDICT_CLEAR] > 0)
        puts("\nDo not use this model: it called a collision clear.");
    else if (totals[COLLIDING] == 0)
        puts("\nWith no colliding photograph, this says nothing of how safe the model is.");
    else
        printf("\nNo collision was called clear. With %zu tried, the true rate is under %.2g%% (95%% confidence).\n",
               totals[COLLIDING], 100 * (1 - pow(0.05, 1.0 / (double)totals[COLLIDING])));
}

static percept_status score_model(evaluator *eval)
{
    const cli_call *call = eval->call;
    const percept_collision_model *model = eval->model;
    evaluation run = {call->options, .eval = eval};
    const char *folder = call->words[0], *masks = cli_path(call->job, folder, "SegmentationClass");
    TRY(verdicts_read(call->job, folder, run.asked->range, &run.table));
    if (masks && access(masks, F_OK) == 0)
        TRY(labelled_open_masks(call->job, folder, &model->segmenter, &run.masks));
    for (size_t i = 0; i < run.table.count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, run.table.rows[i].name, score_picture(job, &run, i)));
        if (!run.asked->each)
            cli_progress("scoring", (double)i + 1, (double)run.table.count);
    }
    print_tables(&run);
    return PERCEPT_OK;
}

static percept_status evaluate(const cli_call *call)
{
    return evaluate_with(call, &collision_task, ((const eval_options *)call->options)->model, score_model);
}

#define AT(field) offsetof(eval_options, field)

const cli_command eval_collision_command = {
    "eval collision",
    "DIR",
    "Print a cell model's confusion table, for photographs that were kept out of its training.",
    1,
    1,
    (const option_row[]){
        CLI_MODEL_ROW(AT(model), NULL),
        VERDICTS_RANGE_ROW(AT(range)),
        {"range-window", OPTION_NUMBERS, AT(window), "As in a request.", .form = "MIN,MAX",
         .max = PERCEPT_COLLISION_MAX_RANGE, .min_count = 2, .max_count = 2},
        {"margin", OPTION_NUMBER, AT(margin), "In pixels. Default: the model's.", .max = 1e6},
        {"each", OPTION_SWITCH, AT(each), .meaning = "Print a line for each photograph."},
        {0},
    },
    sizeof(eval_options),
    evaluate,
};
