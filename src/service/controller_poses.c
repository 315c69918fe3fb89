#include "service/controller_poses.h"

#include "core/json.h"
#include "core/json_write.h"

const option_table pose_format_table = {(const option_row[]){POSE_FORMAT_ROW(0), {0}}, sizeof(int)};

int request_pose_format(const request *req)
{
    const option_row *wanted =
        options_given(&req->options, "pose_format") ? options_find(&req->options, "pose_format") : NULL;
    for (const option_group *group = req->options.groups; group < req->options.groups + req->options.group_count;
         group++) {
        for (const option_row *row = group->rows; row->name; row++) {
            if (row == wanted)
                return *(const int *)((const char *)group->values + row->offset);
        }
    }
    return POSE_FORMAT_OWN;
}

percept_status request_read_pose(const request *req, const char *name, const option_numbers *numbers, double max_metres,
                                 percept_pose *pose)
{
    percept_error *error = &req->job->error;
    return error_within(
        name, pose_format_read(request_pose_format(req), numbers->values, numbers->count, max_metres, pose, error),
        error);
}

static double component(const cJSON *quaternion, const char *name)
{
    return cJSON_GetNumberValue(json_field(quaternion, name));
}

/* Users' metadata is raw text in a reply, and so is never entered. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as our own replies */
static void add_within(int format, cJSON *json)
{
    for (cJSON *child = json->child; child; child = child->next)
        add_within(format, child);
    const cJSON *q = cJSON_IsObject(json) ? json_field(json, "orientation") : NULL;
    double at[3], numbers[POSE_MAX_NUMBERS];
    if (!q || json_numbers(json, "position", 3, at, &(percept_error){0}) != PERCEPT_OK)
        return;
    percept_pose pose = {{at[0], at[1], at[2]},
                         {component(q, "x"), component(q, "y"), component(q, "z"), component(q, "w")}};
    json_add_numbers(json, "controller", numbers, pose_format_write(format, &pose, numbers), METRIC_DECIMALS);
}

void controller_poses_add(const request *req, cJSON *json)
{
    int format = request_pose_format(req);
    if (json && format != POSE_FORMAT_OWN)
        add_within(format, json);
}
