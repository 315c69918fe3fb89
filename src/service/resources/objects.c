#include "core/json.h"
#include "geometry/mesh/mesh_file.h"
#include "service/resources/resource.h"

#include <string.h>

typedef struct {
    int unit;
    const char *symmetries;
} upload_options;

static const option_table upload_table = {
    (const option_row[]){
        {"unit", OPTION_CHOICE, offsetof(upload_options, unit), "Required: the unit of the file's coordinates.",
         .choices = object_unit_names},
        {"symmetries", OPTION_TEXT, offsetof(upload_options, symmetries),
         "The object's entry of BOP's models_info.json, with its lengths in the same unit.", .max = 60000},
        {0},
    },
    sizeof(upload_options),
};

static cJSON *describe(const request *req, const percept_file *packed, const percept_object *object,
                       const cJSON *symmetries)
{
    const upload_options *options = request_options(req, &upload_table);
    percept_vector size = percept_object_size(object);
    percept_mesh mesh = {0};
    char digest[DIGEST_SIZE];
    mesh_unpack(req->job, packed, &mesh);
    digest_bytes(packed->bytes, packed->size, digest);
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "name", req->names[0]);
    cJSON_AddStringToObject(json, "unit", object_unit_names[options->unit]);
    json_add_numbers(json, "size", (double[]){size.x, size.y, size.z}, 3, METRIC_DECIMALS);
    json_add_rounded(json, "diameter", percept_object_diameter(object), METRIC_DECIMALS);
    cJSON_AddNumberToObject(json, "triangles", mesh.triangle_count);
    cJSON_AddStringToObject(json, "mesh_hash", digest);
    json_add(json, "symmetries", symmetries ? cJSON_Duplicate(symmetries, true) : cJSON_CreateNull());
    return json;
}

static percept_status make_tables(request *req, const cJSON *symmetries)
{
    const upload_options *options = request_options(req, &upload_table);
    percept_job *job = req->job;
    percept_file file = {req->files[0].bytes, .size = req->files[0].size}, *packed = job_alloc(job, 1, sizeof *packed);
    percept_object *object;
    TRY(packed ? error_within("mesh", mesh_pack(job, &file, packed), &job->error) : job_failure(job));
    TRY(object_from_packed(job, packed, options->unit, symmetries, &object));
    req->prepared = packed;
    percept_status status = reply_json(req, 200, describe(req, packed, object, symmetries));
    if (status == PERCEPT_OK)
        object_cache_offer(req->objects, req->reply.body, req->reply.size, object);
    else
        percept_object_destroy(object);
    return status;
}

static percept_status prepare_object(request *req)
{
    const char *text = ((const upload_options *)request_options(req, &upload_table))->symmetries;
    percept_job *job = req->job;
    if (!options_given(&req->options, "unit"))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "unit: required, since mesh files carry none; give m, mm, cm or in");
    if (req->file_count == 0)
        return JOB_FAIL(job, PERCEPT_BAD_REQUEST, "mesh: nothing was sent; give a PLY, STL or OBJ file as the body");
    cJSON *symmetries = NULL;
    if (text)
        TRY(error_within("symmetries", json_parse_object(text, strlen(text), &symmetries, &job->error), &job->error));
    percept_status status = make_tables(req, symmetries);
    cJSON_Delete(symmetries);
    return status;
}

static const route routes[] = {
    {"PUT", "/v1/objects/{name}", "putObject", "Store or replace an object's mesh.", QUEUE_FILES, prepare_object,
     document_commit, .options = {&upload_table},
     .files = (const input_row[]){{"mesh", .meaning = "A PLY, STL or OBJ file."}, {0}}, .reply_schema = "Object",
     .kind = OBJECT_KIND, .creates = true},
    {0},
};

const resource_row object_resource = {"objects", "Object", OBJECT_KIND, .routes = routes};
