#include "service/resources/resource.h"
#include "store/resources/gripper_document.h"

static percept_status put(request *req)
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
    return document_put(req, json);
}

const resource_row gripper_resource = {"grippers", "Gripper", GRIPPER_KIND, .put = put};
