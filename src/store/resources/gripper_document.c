#include "store/resources/gripper_document.h"

#include "core/common.h"
#include "core/error.h"
#include "core/json.h"

static percept_status parse_fields(const cJSON *json, percept_gripper *gripper, percept_error *error)
{
    static const char *const keys[] = {
        "max_opening", "finger_width", "finger_thickness", "finger_length", "clearance", "name", NULL};
    double *fields[] = {&gripper->max_opening, &gripper->finger_width, &gripper->finger_thickness,
                        &gripper->finger_length, &gripper->clearance};
    TRY(json_check_keys(json, keys, error));
    if (json_field(json, "name"))
        TRY(json_string(json, "name", &(const char *){NULL}, error));
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (i == 0 || json_field(json, keys[i]))
            TRY(json_number(json, keys[i], -1e6, 1e6, fields[i], error));
    }
    return percept_gripper_check(gripper, error);
}

percept_status gripper_document_parse(const char *text, size_t size, percept_gripper *gripper, percept_error *error)
{
    *gripper = percept_grasp_defaults.gripper;
    cJSON *json;
    TRY(json_parse_object(text, size, &json, error));
    percept_status status = parse_fields(json, gripper, error);
    cJSON_Delete(json);
    return status;
}
