/* From pictures of the target and the arm's poses to a camera with a mounting, or to the reason why not. */
#include "cli/cli.h"
#include "cli/datasets/arm_poses.h"
#include "service/calibration/mounting.h"

#include <stdio.h>

#define DEGREES (180 / M_PI)
_Static_assert((int)MAX_ARM_POSES <= (int)MAX_MOUNTING_VIEWS, "each line may be a view");

typedef struct {
    const char *camera, *poses, *output;
    int parent, pose_format;
    tag_target target;
} calibrate_options;

typedef struct {
    const calibrate_options *options;
    percept_job *job;
    stored_camera camera;
    mounting_setup setup;
    target_view views[MAX_ARM_POSES];
    int count;
    mounting_solution solution;
} calibration;

static percept_status read_view(calibration *work, const char *folder, const arm_pose *row)
{
    percept_job *job = work->job;
    const char *name = row->picture;
    percept_frame frame = {.camera = work->camera.optics};
    tag_list tags;
    TRY(cli_read_image(job, *name == '/' ? name : cli_path(job, folder, name), &frame.image));
    TRY(camera_document_check_size(&work->camera, &frame, &job->error));
    TRY(percept_frame_check(job, &frame, &(percept_box){0}));
    TRY(tags_find(job, &frame.image, &tags));
    job_release(job, frame.image.rgb);
    if (mounting_has_enough_tags(&work->setup, &tags))
        return mounting_make_view(job, &work->setup, name, &tags, &row->pose, &work->views[work->count++]);
    fprintf(stderr, "%s is left out: it shows %d of the tags\n", name,
            tag_target_count_own(&work->setup.target, &tags));
    return PERCEPT_OK;
}

static percept_status read_views(calibration *work, const char *folder)
{
    percept_job *job = work->job;
    const char *path = work->options->poses ? work->options->poses : cli_path(job, folder, "poses.csv");
    percept_file file;
    arm_poses poses;
    TRY(cli_read_file(job, path, &file));
    TRY(error_within(path, arm_poses_parse(job, &file, work->setup.pose_format, &poses), &job->error));
    for (const arm_pose *row = poses.rows; row < poses.rows + poses.count; row++) {
        if (read_view(work, folder, row) != PERCEPT_OK) {
            error_prefix(&job->error, "%s: line %d: %.80s", path, row->line, row->picture);
            return job_failure(job);
        }
    }
    return PERCEPT_OK;
}

static percept_status solve(calibration *work, const char *folder)
{
    TRY(read_views(work, folder));
    TRY(mounting_solve(work->job, &work->setup, work->views, work->count, &work->solution));
    return work->solution.reason == MOUNTING_SOLVED
               ? PERCEPT_OK
               : JOB_FAIL(work->job, PERCEPT_BAD_FRAME, "%s", work->solution.advice);
}

static void print_residuals(const calibration *work)
{
    printf("%-32s %5s %8s %8s %8s\n", "picture", "tags", "pixels", "mm", "degrees");
    for (const target_view *view = work->views; view < work->views + work->count; view++) {
        view_residuals residuals = mounting_residuals(&work->setup, &work->solution.fit, view);
        printf("%-32s %5d %8.2f %8.2f %8.2f\n", view->name, view->count / 4, residuals.pixels, 1000 * residuals.metres,
               DEGREES * residuals.radians);
    }
    const percept_pose *pose = &work->camera.mounting;
    printf("\nThe camera in the %s is %.5f,%.5f,%.5f,%.6f,%.6f,%.6f,%.6f\nwith a standard error of %.2f mm and %.3f "
           "degrees.\n",
           camera_parent_names[work->camera.parent], pose->position.x, pose->position.y, pose->position.z,
           pose->orientation.x, pose->orientation.y, pose->orientation.z, pose->orientation.w,
           1000 * work->solution.metres, DEGREES * work->solution.radians);
    if (work->setup.pose_format == POSE_FORMAT_OWN)
        return;
    double numbers[POSE_MAX_NUMBERS];
    printf("In the format %s, that is ", pose_format_names[work->setup.pose_format]);
    for (int i = 0, count = pose_format_write(work->setup.pose_format, pose, numbers); i < count; i++)
        printf("%.6f%c", numbers[i], i + 1 < count ? ',' : '\n');
}

static percept_status calibrate(const cli_call *call)
{
    const calibrate_options *options = call->options;
    percept_job *job = call->job;
    calibration work = {.options = options, .job = job};
    int pose_format = options_given(call->given, "pose-format") ? options->pose_format : POSE_FORMAT_OWN;
    percept_file file;
    if (!options->camera || !options_given(call->given, "parent"))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "--camera and --parent are required; see --help");
    TRY(cli_read_file(job, options->camera, &file));
    TRY(error_within(options->camera, camera_document_parse(file.bytes, file.size, &work.camera, &job->error),
                     &job->error));
    work.setup = (mounting_setup){work.camera.optics, options->parent, options->target, pose_format};
    TRY(cli_spell_flags(call, solve(&work, call->words[0])));
    work.camera.parent = options->parent;
    work.camera.mounting = rigid_to_pose(&work.solution.fit.camera);
    print_residuals(&work);
    const char *output = options->output ? options->output : cli_path(job, call->words[0], "mounted-camera.json");
    cJSON *json = camera_document_describe(NULL, &work.camera);
    percept_status status = cli_write_json(job, output, json);
    cJSON_Delete(json);
    if (status == PERCEPT_OK)
        printf("Wrote %s, which PUT /v1/cameras/NAME takes.\n", output);
    return status;
}

#define AT(field) offsetof(calibrate_options, field)

const cli_command calibrate_hand_eye_command = {
    "calibrate hand-eye",
    "DIR",
    "Find where a camera is mounted, from pictures of the target and the arm's poses.",
    1,
    1,
    (const option_row[]){
        {"camera", OPTION_TEXT, AT(camera), "Required: the camera's JSON, as the API takes it.", .form = "FILE",
         .max = 4000},
        {"parent", OPTION_CHOICE, AT(parent),
         "Required: base for a fixed camera, with the target on the arm; or else the link whose poses are given.",
         .choices = camera_parent_names},
        {"poses", OPTION_TEXT, AT(poses),
         "Lines of a picture's name and the arm's pose in its base. Default: DIR/poses.csv.", .form = "FILE",
         .max = 4000},
        {"pose-format", OPTION_CHOICE, AT(pose_format), "How the arm's controller writes those poses.",
         .choices = pose_format_names},
        {"output", OPTION_TEXT, AT(output), "The camera with its mounting. Default: DIR/mounted-camera.json.",
         .form = "FILE", .max = 4000},
        TAG_TARGET_ROWS(AT(target), "-"),
        {0},
    },
    sizeof(calibrate_options),
    calibrate,
};
