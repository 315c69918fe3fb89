#include "service/tasks/posted_views.h"

#include "store/resources/camera_document.h"

#include <string.h>

typedef struct {
    option_list cameras, robot_poses;
} views_options;

const option_table views_table = {
    (const option_row[]){
        {"camera", OPTION_NAME, offsetof(views_options, cameras),
         "A stored camera, which supplies intrinsics, distortion, depth_scale and mounting. One for each depth part, "
         "or one wrist camera for them all.",
         .max_repeats = MAX_POSTED_VIEWS},
        {"robot_pose", OPTION_NUMBERS, offsetof(views_options, robot_poses),
         "For each depth part from a wrist camera, the pose in the robot's base of the link that its mounting names.",
         .form = "x,y,z,qx,qy,qz,qw or x,y,z,rx,ry,rz", .min = -1e6, .max = 1e6, .min_count = 6, .max_count = 7,
         .max_repeats = MAX_POSTED_VIEWS},
        {0},
    },
    sizeof(views_options),
};

static const char *camera_of(const views_options *asked, int view)
{
    return asked->cameras.count ? asked->cameras.items[MIN(view, asked->cameras.count - 1)].text : NULL;
}

static void select_view(request *req, const char *camera, const option_value *robot_pose)
{
    ((picture_options *)request_options(req, &picture_table))->camera = camera;
    ((geometry_options *)request_options(req, &geometry_table))->robot_pose =
        robot_pose ? robot_pose->numbers : (option_numbers){0};
}

percept_status posted_views_keep_one(request *req)
{
    const views_options *asked = request_options(req, &views_table);
    if (asked->cameras.count > 1)
        return JOB_FAIL(req->job, PERCEPT_BAD_OPTION, "camera: given twice; give it once");
    select_view(req, camera_of(asked, 0), NULL);
    return PERCEPT_OK;
}

/* A pose that went with the wrong view would put free space in the wrong place, so the counts must leave no doubt. */
static percept_status match_poses(request *req, int count, const option_value *poses[MAX_POSTED_VIEWS])
{
    const views_options *asked = request_options(req, &views_table);
    const option_list *given = &asked->robot_poses;
    percept_job *job = req->job;
    if (((const geometry_options *)request_options(req, &geometry_table))->frame != FRAME_ROBOT ||
        !asked->cameras.count)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "depth: several views need frame=robot, and stored cameras");
    int on_wrist = 0;
    for (int view = 0; view < count; view++) {
        const char *text;
        stored_camera camera;
        TRY(request_named_document(req, CAMERA_KIND, camera_of(asked, view), &text));
        TRY(error_within("camera", camera_document_load(text, &camera, &job->error), &job->error));
        if (camera.parent == MOUNT_BASE || camera.parent == MOUNT_NONE)
            continue;
        int index = given->count == count ? view : on_wrist;
        poses[view] = index < given->count ? &given->items[index] : NULL;
        on_wrist++;
    }
    if (asked->cameras.count != count && (asked->cameras.count > 1 || on_wrist == 0))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "camera: name one for each of the %d depth parts, in their order",
                        count);
    if (given->count != on_wrist && (given->count != count || on_wrist == 0))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION,
                        "robot_pose: give one for each of the %d depth parts from a wrist camera, in their order",
                        on_wrist);
    return PERCEPT_OK;
}

percept_status posted_views_read(request *req, percept_frame frames[MAX_POSTED_VIEWS], int *count)
{
    const views_options *asked = request_options(req, &views_table);
    if (request_find_file(req, NULL))
        req->files[0].name = "depth";
    const request_file *image = request_find_file(req, "image"), *depths[REQUEST_MAX_FILES];
    *count = 0;
    for (const request_file *file = req->files; file < req->files + req->file_count; file++) {
        if (file != image)
            depths[(*count)++] = file;
    }
    if (*count < 1 || *count > MAX_POSTED_VIEWS)
        return JOB_FAIL(req->job, PERCEPT_BAD_REQUEST, "depth: give 1 to %d such parts", MAX_POSTED_VIEWS);
    const option_value *poses[MAX_POSTED_VIEWS] = {0};
    if (*count > 1)
        TRY(match_poses(req, *count, poses));
    else if (MAX(asked->cameras.count, asked->robot_poses.count) > 1)
        return JOB_FAIL(req->job, PERCEPT_BAD_OPTION, "%s: given twice, for one depth part",
                        asked->cameras.count > 1 ? "camera" : "robot_pose");
    else
        poses[0] = asked->robot_poses.items;
    for (int view = 0; view < *count; view++) {
        request single = *req;
        single.files[0] = *depths[view];
        single.files[1] = image ? *image : (request_file){0};
        single.file_count = image && (view == 0 || strcmp(camera_of(asked, view), camera_of(asked, 0)) == 0) ? 2 : 1;
        select_view(req, camera_of(asked, view), poses[view]);
        TRY(posted_frame_read(&single, &frames[view]));
    }
    return PERCEPT_OK;
}
