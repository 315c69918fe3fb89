/* The models that the daemon found at its start or at a reload. Read-only once loaded. */
#ifndef SERVICE_CATALOGUE_H
#define SERVICE_CATALOGUE_H

#include "model/manifest.h"
#include "service/table.h"

enum { CATALOGUE_CAPACITY = 64 };

typedef struct {
    char name[NAME_SIZE];
    char title[2 * NAME_SIZE + 4]; /* the name and any caveat, for answers */
    model_manifest manifest;
    const task_row *task;  /* NULL if the manifest names none that has models */
    void *model;           /* the task's own type; NULL if it could not be loaded */
    percept_error problem; /* then, why */
    bool is_default, is_calibrated;
} catalogue_entry;

typedef struct {
    const task_row *const *tasks; /* whose rows load the models */
    const char *kernels;
    catalogue_entry entries[CATALOGUE_CAPACITY];
    int count;
    int users; /* only the loop thread counts them */
} model_catalogue;

/* `folders` and `defaults` are comma-separated, or NULL. A model that cannot be loaded is logged and listed with its
 * problem; it fails only its own requests. */
percept_status catalogue_load(const task_row *const *tasks, const char *folders, const char *defaults,
                              const char *kernels, model_catalogue **catalogue, percept_error *error);

/* A new one has one user, whatever the outcome of loading it. The last to let go frees it. Takes NULL. */
model_catalogue *catalogue_hold(model_catalogue *catalogue);
void catalogue_release(model_catalogue *catalogue);

/* Fails if there is no model, or one is damaged. One that only awaits `percept pull` is no fault. */
percept_status catalogue_check(const model_catalogue *catalogue, percept_error *error);

/* The named model or, for NULL, the task's default. It never stands one model in for another. */
percept_status catalogue_find(const model_catalogue *catalogue, const char *task, const char *name,
                              const catalogue_entry **entry, percept_error *error);

/* The default model whose manifest passes the test or, if none does, the first other. `purpose` ends "no model can
 * ...". */
percept_status catalogue_find_able(const model_catalogue *catalogue, bool (*is_able)(const model_manifest *manifest),
                                   const char *purpose, const catalogue_entry **entry, percept_error *error);

#endif
