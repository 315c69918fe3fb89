/* Scores the poses that the daemon would give with default options, on the frames of a BOP folder. */
#include "cli/datasets/bop.h"
#include "cli/eval/evaluator.h"
#include "cli/eval/pose_examples.h"
#include "cli/eval/pose_tally.h"
#include "core/file.h"
#include "core/text.h"
#include "geometry/frame.h"

#include <percept/pose.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_OBJECTS = 256 };

typedef struct {
    const char *split, *meshes, *segmenter, *instances, *csv, *examples;
    int method, loose;
    double min_visible;
    bool masks, boxes, colour, absent, each;
} eval_options;

typedef struct {
    const cli_call *call;
    const eval_options *options;
    const char *meshes;
    evaluator *eval;
    scored_object objects[MAX_OBJECTS];
    int object_count;
    pose_tally tally;
    FILE *csv;
    pose_examples examples;
} evaluation;

/* One frame's results, kept until its time is known, since BOP wants that on every row. */
typedef struct {
    percept_job *job;
    const bop_frame *truth;
    percept_frame frame;
    struct {
        int object;
        percept_instances found;
    } * answers;
    int answer_count;
    double milliseconds;
} frame_work;

static percept_status load_objects(evaluation *run, const bop_frame *frames, size_t count)
{
    for (const bop_frame *frame = frames; frame < frames + count; frame++) {
        for (int i = 0; i < frame->instance_count; i++) {
            int known = 0, number = frame->instances[i].object;
            while (known < run->object_count && run->objects[known].number != number)
                known++;
            if (known == MAX_OBJECTS)
                return JOB_FAIL(run->call->job, PERCEPT_TOO_LARGE, "there are over %d objects", MAX_OBJECTS);
            if (known == run->object_count)
                TRY(scored_object_load(run->call->job, run->meshes, number, &run->objects[run->object_count++]));
        }
    }
    return PERCEPT_OK;
}

/* One request: for one instance's mask or, if that is -1, for every instance of the object. */
static percept_status ask(evaluation *run, frame_work *work, const scored_object *object, int instance)
{
    percept_job *job = work->job;
    const char *query = arena_printf(&job->arena, &job->error, "object=" BOP_OBJECT_NAME "%s", object->number,
                                     run->eval->model ? "&model=" EVALUATED_MODEL : "");
    percept_mask *mask = &work->frame.mask;
    percept_instances *found = &work->answers[work->answer_count].found;
    work->answers[work->answer_count++].object = object->number;
    *mask = (percept_mask){0};
    if (instance >= 0)
        TRY(bop_mask_read(job, work->truth, instance, mask));
    if (run->options->boxes && instance >= 0)
        TRY(mask_from_box(job, mask->width, mask->height, bop_mask_box(mask, run->options->loose), mask));
    double began = monotonic_ms();
    run->eval->object = object->object;
    TRY(evaluator_ask(run->eval, &pose_task, job, &work->frame, query, found, sizeof *found));
    work->milliseconds += monotonic_ms() - began;
    run->tally.milliseconds += monotonic_ms() - began;
    pose_tally_add(&run->tally, object, work->truth, instance, found);
    return pose_recall_add(job, &run->tally.recall, object, work->truth, instance, &work->frame, found);
}

static void write_rows(FILE *csv, const frame_work *work)
{
    for (int answer = 0; answer < work->answer_count; answer++) {
        const percept_instances *found = &work->answers[answer].found;
        for (const percept_instance *item = found->instances; item < found->instances + found->count; item++) {
            rigid m = rigid_from_pose(&item->pose);
            vec3 t = vec3_scale(m.origin, 1 / BOP_UNIT);
            fprintf(csv, "%d,%d,%d,%.4f,%.7f %.7f %.7f %.7f %.7f %.7f %.7f %.7f %.7f,%.4f %.4f %.4f,%.4f\n",
                    work->truth->scene_number, work->truth->number, work->answers[answer].object, item->score, m.x.x,
                    m.y.x, m.z.x, m.x.y, m.y.y, m.z.y, m.x.z, m.y.z, m.z.z, t.x, t.y, t.z, work->milliseconds / 1000);
        }
    }
}

static percept_status score_frame(evaluation *run, percept_job *job, const bop_frame *truth)
{
    frame_work work = {job,
                       truth,
                       {.camera = truth->camera},
                       .answers = job_alloc(job, run->object_count + truth->instance_count, sizeof *work.answers)};
    percept_file file;
    TRY(work.answers ? cli_read_file(job, bop_picture_path(job, truth, "depth"), &file) : job_failure(job));
    TRY(percept_depth_decode(job, &file, truth->depth_scale, &work.frame.depth));
    if (run->options->colour)
        TRY(cli_read_image(job, bop_picture_path(job, truth, "rgb"), &work.frame.image));
    if (run->examples.file)
        return pose_examples_add(job, &run->examples, truth, &work.frame);
    bool is_masked = run->options->masks || run->options->boxes;
    for (const scored_object *object = run->objects; object < run->objects + run->object_count; object++) {
        int present = 0;
        for (int i = 0; i < truth->instance_count; i++) {
            present += truth->instances[i].object == object->number;
            if (is_masked && truth->instances[i].object == object->number &&
                truth->instances[i].visible >= run->options->min_visible)
                TRY(ask(run, &work, object, i));
        }
        if (present > 0 ? !is_masked : run->options->absent)
            TRY(ask(run, &work, object, -1));
    }
    if (run->csv)
        write_rows(run->csv, &work);
    return PERCEPT_OK;
}

static percept_status begin_examples(evaluation *run)
{
    const model_catalogue *catalogue = run->eval->catalogue;
    run->examples =
        (pose_examples){fopen(run->options->examples, "we"), run->objects, run->object_count,
                        .segmenter = catalogue->count > 0 ? catalogue->entries[catalogue->count - 1].model : NULL};
    if (!run->examples.file)
        return file_unwritable(run->options->examples, &run->call->job->error);
    pose_examples_begin(&run->examples);
    return PERCEPT_OK;
}

static percept_status score_frames(evaluation *run)
{
    percept_job *own = run->call->job;
    bop_frame *frames;
    size_t count, instances = 0;
    TRY(bop_frames(own, run->call->words[0], run->options->split, &frames, &count));
    if (!(run->meshes = run->options->meshes ? run->options->meshes : cli_path(own, frames->scene, "../../models")))
        return job_failure(own);
    TRY(load_objects(run, frames, count));
    for (size_t i = 0; i < count; i++)
        instances += frames[i].instance_count;
    TRY(pose_tally_start(own, instances, &run->tally));
    if (run->options->csv &&
        (!(run->csv = fopen(run->options->csv, "we")) || fputs("scene_id,im_id,obj_id,score,R,t,time\n", run->csv) < 0))
        return file_unwritable(run->options->csv, &own->error);
    if (run->options->examples)
        TRY(begin_examples(run));
    for (size_t i = 0; i < count; i++) {
        percept_job *job;
        TRY(cli_begin_item(run->call, &job));
        TRY(cli_end_item(run->call, job, frames[i].scene, score_frame(run, job, &frames[i])));
        if (!run->options->each)
            cli_progress("scoring", (double)i + 1, (double)count);
    }
    if (!run->examples.file)
        pose_tally_print(&run->tally);
    return PERCEPT_OK;
}

static percept_status score_model(evaluator *eval)
{
    const cli_call *call = eval->call;
    evaluation run = {call, .options = call->options, .eval = eval};
    const eval_options *options = run.options;
    run.tally = (pose_tally){options->min_visible, .prints_each = options->each};
    if (options->masks + options->boxes + (options->segmenter != NULL) > 1)
        return JOB_FAIL(call->job, PERCEPT_BAD_OPTION, "give at most one of --masks, --boxes and --segmenter");
    TRY(evaluator_load(eval, &segment_task, options->instances));
    percept_status status = score_frames(&run);
    if (run.csv && fclose(run.csv) != 0 && status == PERCEPT_OK)
        status = file_unwritable(options->csv, &call->job->error);
    if (run.examples.file && fclose(run.examples.file) != 0 && status == PERCEPT_OK)
        status = file_unwritable(options->examples, &call->job->error);
    for (int i = 0; i < run.object_count; i++)
        percept_object_destroy(run.objects[i].object);
    return status;
}

static percept_status evaluate(const cli_call *call)
{
    return evaluate_with(call, &segment_task, ((const eval_options *)call->options)->segmenter, score_model);
}

#define AT(field) offsetof(eval_options, field)

const cli_command eval_pose_command = {
    "eval pose",
    "DIR",
    "Score poses on a folder in the BOP layout.",
    1,
    1,
    (const option_row[]){
        {"split", OPTION_NAME, AT(split), "Of a folder that has several.", "test", .form = "NAME"},
        {"meshes", OPTION_TEXT, AT(meshes), "The meshes and models_info.json. Default: the dataset's models.",
         .form = "DIR", .max = 4000},
        {"masks", OPTION_SWITCH, AT(masks),
         .meaning = "Give each instance's true mask. Otherwise the frame is searched."},
        {"boxes", OPTION_SWITCH, AT(boxes), .meaning = "Give each instance's box as its mask."},
        {"loose", OPTION_INTEGER, AT(loose), "The pixels between an instance and its box.", "6", .max = 1000},
        {"min-visible", OPTION_NUMBER, AT(min_visible), "Expect only the instances of which this share is visible.",
         "0", .max = 1},
        {"colour", OPTION_SWITCH, AT(colour), "Give the image as well as the depth.", .fallback = "true"},
        {"instances", OPTION_TEXT, AT(instances), "The model that finds objects of any kind, or none.", "objects",
         .form = "NAME|DIR", .max = 4000},
        {"segmenter", OPTION_TEXT, AT(segmenter), "Take masks from this model.", .form = "MODEL", .max = 4000},
        {"method", OPTION_CHOICE, AT(method), "pca is the published method.", "ppf",
         .choices = (const char *const[]){"ppf", "pca", NULL}},
        {"absent", OPTION_SWITCH, AT(absent), .meaning = "Also ask each frame for the objects that it does not list."},
        {"csv", OPTION_TEXT, AT(csv), "Write the poses as BOP's results file.", .form = "FILE", .max = 4000},
        {"examples", OPTION_TEXT, AT(examples), "In place of scoring, write examples for percept-train-verifier.",
         .form = "FILE", .max = 4000},
        {"each", OPTION_SWITCH, AT(each), .meaning = "Print a line for each instance."},
        {0},
    },
    sizeof(eval_options),
    evaluate,
};
