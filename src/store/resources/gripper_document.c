#include "store/resources/gripper_document.h"

#include "core/common.h"
#include "core/error.h"
#include "core/json.h"
#include "core/json_write.h"
#include "geometry/pose.h"

#include <stdio.h>

static const char *const type_names[] = {"parallel", "suction", NULL};
static const double MAX_SOLID_METRES = 3, PLACEHOLDER_SIDE = 0.001;

typedef struct {
    const char *name;
    size_t offset;
    bool is_of[2]; /* by type */
    bool is_required;
} length_field;

#define LENGTH(field) #field, offsetof(percept_gripper, field)
static const length_field lengths[] = {
    {LENGTH(max_opening), {true, false}, true},       {LENGTH(finger_width), {true, false}, false},
    {LENGTH(finger_thickness), {true, false}, false}, {LENGTH(finger_length), {true, false}, false},
    {LENGTH(cup_diameter), {false, true}, true},      {LENGTH(cup_length), {false, true}, false},
    {LENGTH(clearance), {true, true}, false},
};

static percept_status parse_shape(const cJSON *json, percept_solid *made, char *object, percept_error *error)
{
    double size[3] = {PLACEHOLDER_SIDE, PLACEHOLDER_SIDE, PLACEHOLDER_SIDE};
    if (!!json_field(json, "cuboid") + !!json_field(json, "cylinder") + !!json_field(json, "object") != 1)
        return FAIL(error, PERCEPT_BAD_OPTION, "each solid needs exactly one of cuboid, cylinder and object");
    if (json_field(json, "cuboid")) {
        TRY(json_numbers(json, "cuboid", 3, size, error));
    } else if (json_field(json, "cylinder")) {
        TRY(json_numbers(json, "cylinder", 2, size + 1, error));
        size[0] = size[1];
        made->kind = PERCEPT_CYLINDER;
    } else {
        const char *name;
        TRY(json_string(json, "object", &name, error));
        if (!text_is_name(name))
            return FAIL(error, PERCEPT_BAD_OPTION, "object: expected the name of a stored object");
        snprintf(object, NAME_SIZE, "%s", name);
    }
    made->size = vec3_from(size);
    return PERCEPT_OK;
}

static percept_status parse_solid(const cJSON *json, percept_solid *made, char *object, percept_error *error)
{
    TRY(json_check_keys(json, (const char *[]){"cuboid", "cylinder", "object", "position", "orientation", NULL},
                        error));
    TRY(parse_shape(json, made, object, error));
    if (json_field(json, "orientation"))
        return pose_from_json(json, MAX_SOLID_METRES, &made->pose, error);
    double numbers[6] = {0};
    TRY(json_numbers(json, "position", 3, numbers, error));
    return pose_from_numbers(numbers, 6, MAX_SOLID_METRES, &made->pose, error);
}

static percept_status parse_body(const cJSON *list, stored_gripper *stored, percept_error *error)
{
    if (!cJSON_IsArray(list) || cJSON_GetArraySize(list) > PERCEPT_MAX_BODY_SOLIDS)
        return FAIL(error, PERCEPT_BAD_OPTION, "expected a list of at most %d solids", PERCEPT_MAX_BODY_SOLIDS);
    stored->gripper.body = stored->body;
    for (const cJSON *item = list->child; item; item = item->next) {
        int index = stored->gripper.body_count++;
        TRY(parse_solid(item, &stored->body[index], stored->objects[index], error));
    }
    return PERCEPT_OK;
}

static percept_status parse_fields(const cJSON *json, stored_gripper *stored, percept_error *error)
{
    const char *keys[COUNT_OF(lengths) + 4] = {"name", "type", "body"};
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        keys[3 + i] = lengths[i].name;
    TRY(json_check_keys(json, keys, error));
    if (json_field(json, "name"))
        TRY(json_string(json, "name", &(const char *){NULL}, error));
    int type = PERCEPT_PARALLEL;
    if (json_field(json, "type"))
        TRY(json_choice(json, "type", type_names, &type, error));
    stored->gripper.type = type;
    for (const length_field *field = lengths; field < lengths + COUNT_OF(lengths); field++) {
        if (!field->is_of[type] && json_field(json, field->name))
            return FAIL(error, PERCEPT_BAD_OPTION, "%s: it has no effect unless type is %s", field->name,
                        type_names[!type]);
    }
    for (const length_field *field = lengths; field < lengths + COUNT_OF(lengths); field++) {
        double *value = (double *)((char *)&stored->gripper + field->offset);
        if (field->is_of[type] && (field->is_required || json_field(json, field->name)))
            TRY(json_number(json, field->name, -1e6, 1e6, value, error));
    }
    if (json_field(json, "body"))
        TRY(error_within("body", parse_body(json_field(json, "body"), stored, error), error));
    return percept_gripper_check(&stored->gripper, error);
}

percept_status gripper_document_parse(const char *text, size_t size, stored_gripper *stored, percept_error *error)
{
    *stored = (stored_gripper){.gripper = PERCEPT_DEFAULT_GRIPPER};
    cJSON *json;
    TRY(json_parse_object(text, size, &json, error));
    percept_status status = parse_fields(json, stored, error);
    cJSON_Delete(json);
    return status;
}

cJSON *gripper_document_describe(const char *name, const stored_gripper *stored)
{
    const percept_gripper *gripper = &stored->gripper;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "name", name);
    cJSON_AddStringToObject(json, "type", type_names[gripper->type]);
    for (const length_field *field = lengths; field < lengths + COUNT_OF(lengths); field++) {
        if (field->is_of[gripper->type])
            cJSON_AddNumberToObject(json, field->name, *(const double *)((const char *)gripper + field->offset));
    }
    cJSON *body = gripper->body ? cJSON_AddArrayToObject(json, "body") : NULL;
    for (int i = 0; i < gripper->body_count; i++) {
        cJSON *item = json_add(body, NULL, cJSON_CreateObject());
        vec3 size = stored->body[i].size;
        if (stored->objects[i][0])
            cJSON_AddStringToObject(item, "object", stored->objects[i]);
        else if (stored->body[i].kind == PERCEPT_CYLINDER)
            json_add_numbers(item, "cylinder", (double[]){size.x, size.z}, 2, STORED_DECIMALS);
        else
            json_add_numbers(item, "cuboid", (double[]){size.x, size.y, size.z}, 3, STORED_DECIMALS);
        json_add_pose(item, &stored->body[i].pose, STORED_DECIMALS);
    }
    return json;
}
