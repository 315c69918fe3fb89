#include "server/http/reply.h"
#include "server/routes/documents.h"
#include "server/routes/routes.h"
#include "store/resources/gripper_document.h"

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
    return document_put_reply(req, NULL);
}

const route gripper_routes[] = {
    {"GET", "/v1/grippers", "listGrippers", "List the stored grippers, by name.", LANE_READ, document_list,
     .options = {&paging_table}, .reply_schema = "GripperPage", .kind = GRIPPER_KIND},
    {"PUT", "/v1/grippers/{name}", "putGripper", "Store or replace a gripper.", LANE_WRITE, put_gripper,
     .body_schema = "Gripper", .reply_schema = "Gripper", .kind = GRIPPER_KIND, .creates = true},
    {"GET", "/v1/grippers/{name}", "getGripper", "Read a stored gripper.", LANE_READ, document_get,
     .reply_schema = "Gripper", .kind = GRIPPER_KIND},
    {"DELETE", "/v1/grippers/{name}", "deleteGripper", "Delete a stored gripper.", LANE_WRITE, document_delete,
     .kind = GRIPPER_KIND},
    {0},
};
