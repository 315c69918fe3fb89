/* The OpenAPI 3.1 document, made from the routes, their option tables and every .schemas.json. */
#include "server/embedded.h"
#include "server/routes/routes.h"
#include "service/resources/resource.h"
#include "service/task.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_reference(cJSON *media, const char *schema)
{
    char path[96];
    snprintf(path, sizeof path, "#/components/schemas/%s", schema);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(media, "schema"), "$ref", path);
}

static cJSON *add_typed(cJSON *parent, const char *key, const char *type)
{
    cJSON *schema = cJSON_AddObjectToObject(parent, key);
    cJSON_AddStringToObject(schema, "type", type);
    return schema;
}

static void add_scalar_schema(cJSON *parent, const char *key, const option_row *row)
{
    option_type type = row->type;
    bool whole = type == OPTION_INTEGER || type == OPTION_INTEGERS;
    bool numeric = whole || type == OPTION_NUMBER || type == OPTION_NUMBERS;
    cJSON *schema = add_typed(parent, key,
                              whole                   ? "integer"
                              : numeric               ? "number"
                              : type == OPTION_SWITCH ? "boolean"
                                                      : "string");
    if (numeric) {
        cJSON_AddNumberToObject(schema, "minimum", row->min);
        cJSON_AddNumberToObject(schema, "maximum", row->max);
    } else if (type == OPTION_TEXT) {
        cJSON_AddNumberToObject(schema, "maxLength", row->max);
    } else if (type == OPTION_NAME) {
        cJSON_AddStringToObject(schema, "pattern", "^" NAME_PATTERN "$");
    } else if (type == OPTION_TIME) {
        cJSON_AddStringToObject(schema, "format", "date-time");
    } else if (row->choices) {
        cJSON *choices = cJSON_AddArrayToObject(schema, "enum");
        for (const char *const *choice = row->choices; *choice; choice++)
            json_add(choices, NULL, cJSON_CreateString(*choice));
    }
    if (row->fallback)
        json_add(schema, "default",
                 numeric || type == OPTION_SWITCH ? cJSON_Parse(row->fallback) : cJSON_CreateString(row->fallback));
}

static cJSON *add_parameter(cJSON *parameters, const char *name, const char *place)
{
    cJSON *parameter = json_add(parameters, NULL, cJSON_CreateObject());
    cJSON_AddStringToObject(parameter, "name", name);
    cJSON_AddStringToObject(parameter, "in", place);
    return parameter;
}

static void add_option(cJSON *parameters, const option_row *row)
{
    cJSON *parameter = add_parameter(parameters, row->name, "query");
    char description[400];
    snprintf(description, sizeof description, "%s%s%s", row->form ? row->form : "", row->form ? ". " : "",
             row->meaning);
    cJSON_AddStringToObject(parameter, "description", description);
    if (row->type != OPTION_INTEGERS && row->type != OPTION_NUMBERS && row->type != OPTION_CHOICES) {
        add_scalar_schema(parameter, "schema", row);
        return;
    }
    cJSON_AddFalseToObject(parameter, "explode");
    cJSON *list = add_typed(parameter, "schema", "array");
    add_scalar_schema(list, "items", row);
    cJSON_AddNumberToObject(list, "minItems", MAX(row->min_count, 1));
    if (row->max_count)
        cJSON_AddNumberToObject(list, "maxItems", row->max_count);
}

static void add_parameters(cJSON *operation, const route *described)
{
    cJSON *parameters = cJSON_AddArrayToObject(operation, "parameters");
    for (const char *brace = strchr(described->path, '{'); brace; brace = strchr(brace + 1, '{')) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(brace + 1, "}"), brace + 1);
        cJSON *parameter = add_parameter(parameters, name, "path");
        cJSON_AddTrueToObject(parameter, "required");
        add_scalar_schema(parameter, "schema", &(option_row){.type = OPTION_NAME});
    }
    if (described->takes_idempotency_key)
        add_scalar_schema(add_parameter(parameters, "Idempotency-Key", "header"), "schema",
                          &(option_row){.type = OPTION_TEXT, .max = UINT8_MAX});
    if (described->task)
        add_scalar_schema(
            add_parameter(parameters, "Prefer", "header"), "schema",
            &(option_row){.type = OPTION_CHOICE, .choices = (const char *const[]){"respond-async", NULL}});
    for (int i = 0; i < OPTION_MAX_GROUPS && described->options[i]; i++) {
        for (const option_row *row = described->options[i]->rows; row->name; row++)
            add_option(parameters, row);
    }
}

static cJSON *add_binary(cJSON *parent, const char *key)
{
    cJSON *schema = add_typed(parent, key, "string");
    cJSON_AddStringToObject(schema, "format", "binary");
    return schema;
}

static void add_body(cJSON *operation, const route *described)
{
    cJSON *body = cJSON_AddObjectToObject(operation, "requestBody"),
          *content = cJSON_AddObjectToObject(body, "content");
    cJSON_AddTrueToObject(body, "required");
    if (described->spools_body) {
        add_binary(cJSON_AddObjectToObject(content, "application/octet-stream"), "schema");
        return;
    }
    if (described->body_schema) {
        add_reference(cJSON_AddObjectToObject(content, "application/json"), described->body_schema);
        return;
    }
    cJSON_AddStringToObject(body, "description",
                            "A form, in which each query parameter may be a field instead; or one file as the body.");
    cJSON *form = add_typed(cJSON_AddObjectToObject(content, "multipart/form-data"), "schema", "object");
    cJSON *parts = cJSON_AddObjectToObject(form, "properties");
    for (const input_row *file = described->files; file->name; file++) {
        cJSON *part =
            file->repeats ? add_binary(add_typed(parts, file->name, "array"), "items") : add_binary(parts, file->name);
        cJSON_AddStringToObject(part, "description", file->meaning);
    }
    add_binary(cJSON_AddObjectToObject(content, "application/octet-stream"), "schema");
}

static void add_response(cJSON *responses, const char *status, const char *meaning, const char *type,
                         const char *schema)
{
    cJSON *response = cJSON_AddObjectToObject(responses, status);
    cJSON_AddStringToObject(response, "description", meaning);
    cJSON *media = type ? cJSON_AddObjectToObject(cJSON_AddObjectToObject(response, "content"), type) : NULL;
    if (schema)
        add_reference(media, schema);
}

static void add_operation(cJSON *paths, const route *described)
{
    cJSON *item = cJSON_GetObjectItemCaseSensitive(paths, described->path);
    char method[16] = "";
    for (int i = 0; described->method[i]; i++)
        method[i] = (char)tolower(described->method[i]);
    cJSON *operation = cJSON_AddObjectToObject(item ? item : cJSON_AddObjectToObject(paths, described->path), method);
    cJSON_AddStringToObject(operation, "operationId", described->operation);
    cJSON_AddStringToObject(operation, "summary", described->summary);
    if (described->task)
        cJSON_AddStringToObject(operation, "x-task", described->task->name);
    if (described->is_public)
        cJSON_AddArrayToObject(operation, "security");
    add_parameters(operation, described);
    if (described->files || described->body_schema || described->spools_body)
        add_body(operation, described);
    cJSON *responses = cJSON_AddObjectToObject(operation, "responses");
    const char *type = described->reply_schema ? "application/json" : described->reply_type;
    add_response(responses, type ? "200" : "204", "Done.", type, described->reply_schema);
    if (described->task || described->may_be_pending)
        add_response(responses, "202", "The result is on its way.", type, "Pending");
    if (described->creates)
        add_response(responses, "201", "Created.", type, described->reply_schema);
    add_response(responses, "default", "Refused or failed; `detail` says why.", "application/problem+json", "Problem");
}

static void add_page_schema(cJSON *schemas, const resource_row *row)
{
    char name[NAME_SIZE], text[400];
    snprintf(name, sizeof name, "%sPage", row->schema);
    snprintf(text, sizeof text,
             "{\"type\": \"object\", \"required\": [\"%s\", \"next\"], \"properties\": {"
             "\"%s\": {\"type\": \"array\", \"items\": {\"$ref\": \"#/components/schemas/%s\"}}, "
             "\"next\": {\"$ref\": \"#/components/schemas/Next\"}}}",
             row->plural, row->plural, row->schema);
    json_add(schemas, name, cJSON_Parse(text));
}

static void add_schemas(cJSON *schemas)
{
    for (const embedded *file = embedded_files; file->name; file++) {
        if (strstr(file->name, ".schemas.json"))
            json_move_fields(cJSON_Parse(file->text), schemas);
    }
    for (const resource_row *const *row = service_resources; *row; row++)
        add_page_schema(schemas, *row);
}

percept_status handle_openapi(request *req)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "openapi", "3.1.0");
    cJSON *info = cJSON_AddObjectToObject(json, "info");
    cJSON_AddStringToObject(info, "title", "perceptd");
    cJSON_AddStringToObject(info, "version", PACKAGE_VERSION);
    cJSON_AddStringToObject(info, "description",
                            "Metres and radians. Pixels are (u right, v down) from the centre of the first. "
                            "The camera's frame is x right, y down, z forward.");
    json_add(json, "security", cJSON_Parse(req->server->config.token ? "[{\"token\": []}]" : "[]"));
    cJSON *paths = cJSON_AddObjectToObject(json, "paths");
    for (const route *described = req->server->routes; described->method; described++)
        add_operation(paths, described);
    cJSON *components = cJSON_AddObjectToObject(json, "components");
    json_add(components, "securitySchemes", cJSON_Parse("{\"token\": {\"type\": \"http\", \"scheme\": \"bearer\"}}"));
    add_schemas(cJSON_AddObjectToObject(components, "schemas"));
    return reply_json(req, 200, json);
}
