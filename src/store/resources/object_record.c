#include "store/resources/object_record.h"

#include "core/digest.h"
#include "core/job.h"
#include "core/json.h"
#include "core/json_write.h"
#include "geometry/mesh/packed.h"
#include "tasks/pose/bop_symmetries.h"
#include "tasks/pose/object.h"

#include <string.h>

static percept_status read_symmetries(percept_job *job, const cJSON *entry, double unit, percept_symmetries *symmetries)
{
    *symmetries = (percept_symmetries){0};
    return entry ? error_within("symmetries", bop_symmetries_read(entry, unit, symmetries, &job->error), &job->error)
                 : PERCEPT_OK;
}

static cJSON *describe(const char *name, const percept_mesh *mesh, int unit, const cJSON *given,
                       const object_record *record)
{
    percept_vector size = percept_object_size(record->object);
    char digest[DIGEST_SIZE];
    digest_bytes(record->packed.bytes, record->packed.size, digest);
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "name", name);
    cJSON_AddStringToObject(json, "unit", mesh_unit_names[unit]);
    json_add_numbers(json, "size", (double[]){size.x, size.y, size.z}, 3, METRIC_DECIMALS);
    json_add_rounded(json, "diameter", percept_object_diameter(record->object), METRIC_DECIMALS);
    cJSON_AddNumberToObject(json, "triangles", mesh->triangle_count);
    cJSON_AddBoolToObject(json, "coloured", mesh->colours != NULL);
    cJSON_AddStringToObject(json, "mesh_hash", digest);
    json_add(json, "symmetries",
             given ? cJSON_Duplicate(given, true)
                   : bop_symmetries_describe(percept_object_symmetries(record->object), mesh_unit_metres[unit]));
    cJSON_AddStringToObject(json, "symmetries_source", given ? "given" : "found");
    return json;
}

percept_status object_record_make(percept_job *job, const char *name, const percept_mesh *mesh, int unit,
                                  const cJSON *symmetries, object_record *record)
{
    double metres = mesh_unit_metres[unit];
    percept_symmetries read;
    TRY(read_symmetries(job, symmetries, metres, &read));
    TRY(mesh_pack(job, mesh, &record->packed));
    TRY(percept_object_create(job, mesh, metres, symmetries ? &read : NULL, &record->object));
    record->document = describe(name, mesh, unit, symmetries, record);
    /* The object takes the document's rounded numbers, so that a restart changes no answer. */
    percept_status status = json_is_whole()
                                ? read_symmetries(job, json_field(record->document, "symmetries"), metres, &read)
                                : JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for an object");
    status = status == PERCEPT_OK ? symmetries_adopt(job, &read, record->object) : status;
    if (status != PERCEPT_OK) {
        cJSON_Delete(record->document);
        percept_object_destroy(record->object);
    }
    return status;
}

static percept_status read_document(percept_job *job, const cJSON *json, stored_mesh *found)
{
    int unit;
    TRY(json_choice(json, "unit", mesh_unit_names, &unit, &job->error));
    found->unit = mesh_unit_metres[unit];
    return read_symmetries(job, json_field(json, "symmetries"), found->unit, &found->symmetries);
}

percept_status object_record_read(percept_job *job, const state_document *stored, stored_mesh *found)
{
    cJSON *json;
    if (!stored->attachment)
        return JOB_FAIL(job, PERCEPT_NOT_FOUND,
                        "%s has only views, and no mesh to give a pose or a shape; store one with PUT /v1/objects/%s",
                        stored->name, stored->name);
    TRY(mesh_unpack(job, &(percept_file){stored->attachment, .size = stored->attachment_size}, &found->mesh));
    TRY(json_parse_object(stored->text, strlen(stored->text), &json, &job->error));
    percept_status status = read_document(job, json, found);
    cJSON_Delete(json);
    return status;
}

percept_status object_record_lacks_mesh(const char *document, bool *lacks_mesh, percept_error *error)
{
    cJSON *json;
    TRY(json_parse_object(document, strlen(document), &json, error));
    *lacks_mesh = !cJSON_IsString(json_field(json, "mesh_hash"));
    cJSON_Delete(json);
    return PERCEPT_OK;
}
