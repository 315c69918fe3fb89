#include "server/reply.h"
#include "server/routes/documents.h"
#include "server/routes/routes.h"
#include "store/gripper_document.h"

static percept_status put_gripper(request *req)
{
    percept_gripper gripper;
    TRY(gripper_document_parse(req->body, req->body_size, &gripper, &req->job->error));
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "name", req->names[0]);
    cJSON_AddNumberToObject(json, "max_opening", gripper.max_opening);
    cJSON_AddNumberToObject(json, "finger_width", gripper.finger_width);
    cJSON_AddNumberToObject(json, "finger_thickness", gripper.finger_thickness);
    cJSON_AddNumberToObject(json, "finger_length", gripper.finger_length);
    cJSON_AddNumberToObject(json, "clearance", gripper.clearance);
    TRY(reply_json(req, 200, json));
    return document_put_reply(req, GRIPPER_KIND, NULL);
}

static percept_status get_gripper(request *req)
{
    return document_get(req, GRIPPER_KIND);
}

static percept_status delete_gripper(request *req)
{
    return document_delete(req, GRIPPER_KIND);
}

static percept_status list_grippers(request *req)
{
    return document_list(req, GRIPPER_KIND);
}

const route gripper_routes[] = {
    {"GET", "/v1/grippers", "listGrippers", "List the stored grippers, by name.", LANE_READ, list_grippers,
     .options = {&paging_table}, .reply_schema = "GripperPage"},
    {"PUT", "/v1/grippers/{name}", "putGripper", "Store or replace a gripper.", LANE_WRITE, put_gripper,
     .body_schema = "Gripper", .reply_schema = "Gripper", .creates = true},
    {"GET", "/v1/grippers/{name}", "getGripper", "Read a stored gripper.", LANE_READ, get_gripper,
     .reply_schema = "Gripper"},
    {"DELETE", "/v1/grippers/{name}", "deleteGripper", "Delete a stored gripper.", LANE_WRITE,
     .handle = delete_gripper},
    {0},
};
