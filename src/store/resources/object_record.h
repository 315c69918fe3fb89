/* What state.db keeps of an object: a JSON document, and the packed mesh as its attachment. One that has only views
 * has no attachment, and a null mesh_hash. */
#ifndef STORE_RESOURCES_OBJECT_RECORD_H
#define STORE_RESOURCES_OBJECT_RECORD_H

#include "geometry/mesh/units.h"
#include "store/state.h"

#include <cJSON.h>
#include <percept/object.h>

#define OBJECT_KIND "object"

typedef struct {
    cJSON *document;
    percept_file packed; /* the job's */
    percept_object *object;
} object_record;

/* `unit` is an index into mesh_unit_names. `symmetries` is BOP's entry, or NULL to find them. On success the caller
 * owns the document and the object. */
percept_status object_record_make(percept_job *job, const char *name, const percept_mesh *mesh, int unit,
                                  const cJSON *symmetries, object_record *record);

typedef struct {
    percept_mesh mesh; /* borrows the attachment */
    double unit;       /* metres */
    percept_symmetries symmetries;
} stored_mesh;

/* An object that has only views is refused, with the cause. */
percept_status object_record_read(percept_job *job, const state_document *stored, stored_mesh *found);

percept_status object_record_lacks_mesh(const char *document, bool *lacks_mesh, percept_error *error);

#endif
