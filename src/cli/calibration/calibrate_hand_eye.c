/* From pictures of the target and the arm's poses to a camera with a mounting, or to the reason why not. */
#include "cli/calibration/hand_eye.h"
#include "cli/datasets/arm_poses.h"
#include "core/statistics.h"
#include "geometry/pose.h"
#include "store/resources/camera_document.h"

#include <stdio.h>
#include <string.h>

enum { MIN_VIEWS = 6, MAX_VIEWS = MAX_ARM_POSES, MIN_TAGS = 4 };
#define DEGREES (180 / M_PI)
static const double MIN_TURN_DEGREES = 5;
/* Misses are in radians of view, so that they suit any resolution: about 1.5 and 2.5 pixels of a 640-wide picture. */
static const double MAX_OWN_MISS = 0.0025, MAX_MISS = 0.004, STRAY_MISSES = 4;
static const double MAX_DOUBT_METRES = 0.003, MAX_DOUBT_DEGREES = 0.4, MAX_SCALE_ERROR = 0.004;

typedef struct {
    const char *camera, *poses, *output;
    int parent, pose_format;
    tag_target target;
} calibrate_options;

typedef struct {
    const calibrate_options *options;
    percept_job *job;
    stored_camera camera;
    int pose_format;
    target_view views[MAX_VIEWS];
    int count;
    hand_eye answer;
    double doubt_metres, doubt_degrees, scale, scale_doubt; /* standard errors; and the scale, if it were left free */
} calibration;

static percept_status read_view(calibration *work, const char *folder, const arm_pose *row)
{
    percept_job *job = work->job;
    target_view *view = &work->views[work->count];
    percept_frame frame = {.camera = work->camera.optics};
    tag_corner *corners;
    view->name = row->picture;
    TRY(cli_read_image(job, *view->name == '/' ? view->name : cli_path(job, folder, view->name), &frame.image));
    TRY(camera_document_check_size(&work->camera, &frame, &job->error));
    TRY(percept_frame_check(job, &frame, &(percept_box){0}));
    TRY(tag_target_find(job, &work->options->target, &frame, &corners, &view->count));
    job_release(job, frame.image.rgb);
    view->corners = corners;
    view->link = rigid_from_pose(&row->pose);
    view->link = work->options->parent == MOUNT_BASE ? view->link : rigid_inverse(&view->link);
    const double *grid = work->options->target.grid.values;
    if (view->count < 4 * MIN(MIN_TAGS, grid[0] * grid[1])) {
        fprintf(stderr, "%s is left out: it shows %d of the tags\n", view->name, view->count / 4);
        return PERCEPT_OK;
    }
    if (!view_locate_target(view) || !(view_error(view, &view->seen, 1) < MAX_OWN_MISS))
        return JOB_FAIL(
            job, PERCEPT_BAD_FRAME,
            "its tags do not lie as a flat grid's would; check --grid, --tag-gap and the camera's distortion");
    work->count++;
    return PERCEPT_OK;
}

static percept_status read_views(calibration *work, const char *folder)
{
    percept_job *job = work->job;
    const char *path = work->options->poses ? work->options->poses : cli_path(job, folder, "poses.csv");
    percept_file file;
    arm_poses poses;
    TRY(cli_read_file(job, path, &file));
    TRY(error_within(path, arm_poses_parse(job, &file, work->pose_format, &poses), &job->error));
    for (const arm_pose *row = poses.rows; row < poses.rows + poses.count; row++) {
        if (read_view(work, folder, row) != PERCEPT_OK) {
            error_prefix(&job->error, "%s: line %d: %.80s", path, row->line, row->picture);
            return job_failure(job);
        }
    }
    if (work->count < MIN_VIEWS)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                        "only %d pictures show the target; take %d at least, and 15 for a good answer", work->count,
                        MIN_VIEWS);
    return PERCEPT_OK;
}

static double miss_of(const hand_eye *answer, const target_view *view)
{
    rigid expected = hand_eye_expects(answer, view);
    return view_error(view, &expected, answer->scale);
}

/* The worst miss of the best fit with the scale left free, or infinity. */
static double fit_loosely(const target_view *views, int count, hand_eye *answer)
{
    double worst = 0;
    if (!hand_eye_solve(views, count, answer) || !hand_eye_refine(views, count, true, answer))
        return INFINITY;
    for (int i = 0; i < count; i++)
        worst = miss_of(answer, &views[i]) <= worst ? worst : miss_of(answer, &views[i]);
    return isfinite(worst) ? worst : INFINITY;
}

static void leave_out(const calibration *work, int index, target_view *others)
{
    memcpy(others, work->views, work->count * sizeof *others);
    others[index] = others[work->count - 1];
}

/* Tries the usual slips, to name the one that was made. */
static percept_status explain_misfit(const calibration *work, double worst)
{
    target_view changed[MAX_VIEWS];
    hand_eye answer;
    for (int i = 0; i < work->count; i++) {
        leave_out(work, i, changed);
        if (fit_loosely(changed, work->count - 1, &answer) < MIN(2 * MAX_MISS, worst / STRAY_MISSES))
            return JOB_FAIL(work->job, PERCEPT_BAD_FRAME,
                            "%s does not agree with its pose, but the others do; remove its line", work->views[i].name);
    }
    for (int i = 0; i < work->count; i++) {
        changed[i] = work->views[i];
        changed[i].link = rigid_inverse(&changed[i].link);
    }
    if (fit_loosely(changed, work->count, &answer) < 2 * MAX_MISS)
        return JOB_FAIL(work->job, PERCEPT_BAD_FRAME, "these poses fit a camera %s; check --parent",
                        work->options->parent == MOUNT_BASE ? "on the wrist" : "that stands still");
    return JOB_FAIL(work->job, PERCEPT_BAD_FRAME,
                    "the poses do not agree with the pictures. Check that the arm stood still, and that the lines hold "
                    "%s; Euler angles need the right --pose-format",
                    pose_format_form(work->pose_format));
}

static double degrees_between(const rigid *a, const rigid *b)
{
    return DEGREES * acos(CLAMP((vec3_dot(a->x, b->x) + vec3_dot(a->y, b->y) + vec3_dot(a->z, b->z) - 1) / 2, -1, 1));
}

/* The jackknife: how far the answer moves as each view is left out. It needs no model of the arm's errors. */
static void estimate_doubt(calibration *work)
{
    target_view others[MAX_VIEWS];
    double weight = (work->count - 1.0) / work->count, metres = 0, degrees = 0, scale = 0;
    for (int i = 0; i < work->count; i++) {
        hand_eye without = work->answer;
        leave_out(work, i, others);
        bool solved = hand_eye_refine(others, work->count - 1, false, &without);
        metres +=
            solved ? pow(vec3_length(vec3_subtract(without.camera.origin, work->answer.camera.origin)), 2) : INFINITY;
        degrees += pow(degrees_between(&without.camera, &work->answer.camera), 2);
        scale +=
            hand_eye_refine(others, work->count - 1, true, &without) ? pow(without.scale - work->scale, 2) : INFINITY;
    }
    work->doubt_metres = sqrt(weight * metres);
    work->doubt_degrees = sqrt(weight * degrees);
    work->scale_doubt = sqrt(weight * scale);
}

static percept_status solve(calibration *work)
{
    percept_job *job = work->job;
    double turn = DEGREES * hand_eye_second_turn(work->views, work->count);
    if (turn < MIN_TURN_DEGREES)
        return JOB_FAIL(
            job, PERCEPT_BAD_FRAME,
            "the poses do not determine the mounting: the arm must turn about two axes, and about its second "
            "it varies by only %.1f degrees. Add views tilted by 20 degrees or more, each way",
            turn);
    double worst = fit_loosely(work->views, work->count, &work->answer), misses[MAX_VIEWS];
    for (int i = 0; i < work->count && isfinite(worst); i++)
        misses[i] = miss_of(&work->answer, &work->views[i]);
    if (worst > 2.5 * MAX_MISS || median(misses, work->count) > MAX_MISS)
        return explain_misfit(work, worst);
    work->scale = work->answer.scale;
    work->answer.scale = 1;
    bool solved = hand_eye_refine(work->views, work->count, false, &work->answer);
    estimate_doubt(work);
    if (fabs(work->scale - 1) > MAX(MAX_SCALE_ERROR, 3 * work->scale_doubt))
        return JOB_FAIL(
            job, PERCEPT_BAD_FRAME,
            "the arm's moves make the tags %.5f m across, not %g; measure the print and give --tag-size, or "
            "else check the focal lengths",
            work->scale * work->options->target.tag_size, work->options->target.tag_size);
    if (!solved || !(work->doubt_metres < MAX_DOUBT_METRES && work->doubt_degrees < MAX_DOUBT_DEGREES))
        return JOB_FAIL(
            job, PERCEPT_BAD_FRAME,
            "the poses do not determine the mounting: it is in doubt by %.1f mm and %.2f degrees. Add views "
            "that are nearer and more tilted",
            1000 * work->doubt_metres, work->doubt_degrees);
    return PERCEPT_OK;
}

static void print_residuals(const calibration *work)
{
    printf("%-32s %5s %8s %8s %8s\n", "picture", "tags", "pixels", "mm", "degrees");
    for (const target_view *view = work->views; view < work->views + work->count; view++) {
        rigid expected = hand_eye_expects(&work->answer, view);
        printf("%-32s %5d %8.2f %8.2f %8.2f\n", view->name, view->count / 4,
               work->camera.optics.fx * miss_of(&work->answer, view),
               1000 * vec3_length(vec3_subtract(expected.origin, view->seen.origin)),
               degrees_between(&expected, &view->seen));
    }
    const percept_pose *pose = &work->camera.mounting;
    printf("\nThe camera in the %s is %.5f,%.5f,%.5f,%.6f,%.6f,%.6f,%.6f\nwith a standard error of %.2f mm and %.3f "
           "degrees.\n",
           camera_parent_names[work->camera.parent], pose->position.x, pose->position.y, pose->position.z,
           pose->orientation.x, pose->orientation.y, pose->orientation.z, pose->orientation.w,
           1000 * work->doubt_metres, work->doubt_degrees);
    if (work->pose_format == POSE_FORMAT_OWN)
        return;
    double numbers[POSE_MAX_NUMBERS];
    printf("In the format %s, that is ", pose_format_names[work->pose_format]);
    for (int i = 0, count = pose_format_write(work->pose_format, pose, numbers); i < count; i++)
        printf("%.6f%c", numbers[i], i + 1 < count ? ',' : '\n');
}

static percept_status calibrate(const cli_call *call)
{
    const calibrate_options *options = call->options;
    percept_job *job = call->job;
    calibration work = {.options = options, .job = job};
    work.pose_format = options_given(call->given, "pose-format") ? options->pose_format : POSE_FORMAT_OWN;
    percept_file file;
    if (!options->camera || !options_given(call->given, "parent"))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "--camera and --parent are required; see --help");
    TRY(cli_read_file(job, options->camera, &file));
    TRY(error_within(options->camera, camera_document_parse(file.bytes, file.size, &work.camera, &job->error),
                     &job->error));
    TRY(read_views(&work, call->words[0]));
    TRY(solve(&work));
    work.camera.parent = options->parent;
    work.camera.mounting = rigid_to_pose(&work.answer.camera);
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
        TAG_TARGET_ROWS(AT(target)),
        {0},
    },
    sizeof(calibrate_options),
    calibrate,
};
