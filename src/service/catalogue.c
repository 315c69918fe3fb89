#include "service/catalogue.h"

#include "core/log.h"
#include "model/calibration.h"
#include "service/task.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static percept_status load_entry(const model_catalogue *catalogue, const char *folder, catalogue_entry *entry)
{
    TRY(manifest_read(folder, &entry->manifest, &entry->problem));
    for (const task_row *const *task = catalogue->tasks; *task; task++) {
        if ((*task)->loader && strcmp((*task)->name, entry->manifest.task) == 0) {
            entry->task = *task;
            entry->is_calibrated = !entry->manifest.provider && calibration_exists(folder);
            return entry->task->loader->load(folder, catalogue->kernels, &entry->model, &entry->problem);
        }
    }
    return FAIL(&entry->problem, PERCEPT_BAD_MODEL, "%s/model.json names the unknown task \"%s\"", folder,
                entry->manifest.task);
}

static int index_of(const model_catalogue *catalogue, const char *name)
{
    for (int i = 0; i < catalogue->count; i++) {
        if (strcmp(catalogue->entries[i].name, name) == 0)
            return i;
    }
    return -1;
}

static percept_status consider(model_catalogue *catalogue, const char *parent, const char *name, percept_error *error)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/model.json", parent, name);
    if (name[0] == '.' || access(path, F_OK) != 0)
        return PERCEPT_OK;
    *strrchr(path, '/') = '\0';
    if (!text_is_name(name) || index_of(catalogue, name) >= 0 || catalogue->count == CATALOGUE_CAPACITY)
        return FAIL(error, PERCEPT_BAD_OPTION,
                    "models: %s needs a name of its own that matches " NAME_PATTERN ", among at most %d models", path,
                    CATALOGUE_CAPACITY);
    catalogue_entry *entry = &catalogue->entries[catalogue->count++];
    *entry = (catalogue_entry){0};
    memcpy(entry->name, name, strlen(name));
    percept_status status = load_entry(catalogue, path, entry);
    char *end = stpcpy(entry->title, name);
    if (*entry->manifest.caveat)
        stpcpy(stpcpy(stpcpy(end, " ("), entry->manifest.caveat), ")");
    /* An optional model that nobody has pulled is not worth a line at every start. */
    if (status != PERCEPT_OK && (status != PERCEPT_NOT_PULLED || entry->manifest.is_default))
        log_at(LOG_WARNING, "model %s is unavailable: %s", name, entry->problem.detail);
    return PERCEPT_OK;
}

static percept_status scan(model_catalogue *catalogue, const char *parent, percept_error *error)
{
    struct dirent **children;
    int count = scandir(parent, &children, NULL, alphasort);
    if (count < 0)
        return FAIL(error, PERCEPT_BAD_OPTION, "models: cannot read %s: %m", parent);
    percept_status status = PERCEPT_OK;
    for (int i = 0; i < count; i++) {
        if (strcmp(children[i]->d_name, "model.json") == 0)
            status = FAIL(error, PERCEPT_BAD_OPTION, "models: %s is one model; give the folder that holds it", parent);
        if (status == PERCEPT_OK)
            status = consider(catalogue, parent, children[i]->d_name, error);
        free(children[i]);
    }
    free(children);
    return status;
}

static const catalogue_entry *default_for(const model_catalogue *catalogue, const char *task)
{
    for (int i = 0; i < catalogue->count; i++) {
        if (catalogue->entries[i].is_default && strcmp(catalogue->entries[i].manifest.task, task) == 0)
            return &catalogue->entries[i];
    }
    return NULL;
}

/* A folder whose manifest cannot be read might be this task's true default, so it counts as another. */
static bool is_alone(const model_catalogue *catalogue, const catalogue_entry *entry)
{
    for (const catalogue_entry *other = catalogue->entries; other < catalogue->entries + catalogue->count; other++) {
        if (other != entry && (!other->task || (other->task == entry->task && !other->manifest.is_demonstration)))
            return false;
    }
    return true;
}

/* The configured one, or else the first that claims it, or else a task's only model. Never a demonstration. */
static percept_status choose_defaults(const char *configured, model_catalogue *catalogue, percept_error *error)
{
    for (char name[NAME_SIZE + 1]; text_next_item(&configured, name, sizeof name);) {
        int index = index_of(catalogue, name);
        if (index < 0 || !catalogue->entries[index].task ||
            default_for(catalogue, catalogue->entries[index].manifest.task))
            return FAIL(error, PERCEPT_BAD_OPTION,
                        "default-models: \"%s\" is not a model here, or is the second for its task", name);
        if (catalogue->entries[index].manifest.is_demonstration)
            return FAIL(error, PERCEPT_BAD_OPTION,
                        "default-models: %s is a demonstration; take it out, and give model=%s in each request", name,
                        name);
        catalogue->entries[index].is_default = true;
    }
    for (catalogue_entry *entry = catalogue->entries; entry < catalogue->entries + catalogue->count; entry++) {
        if (!entry->manifest.is_demonstration && !default_for(catalogue, entry->manifest.task) &&
            (entry->manifest.is_default || is_alone(catalogue, entry)))
            entry->is_default = true;
    }
    return PERCEPT_OK;
}

percept_status catalogue_load(const task_row *const *tasks, const char *folders, const char *defaults,
                              const char *kernels, model_catalogue **catalogue, percept_error *error)
{
    if (!(*catalogue = calloc(1, sizeof **catalogue)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for the list of models");
    catalogue_hold(*catalogue);
    (*catalogue)->tasks = tasks;
    (*catalogue)->kernels = kernels;
    for (char folder[PATH_MAX]; text_next_item(&folders, folder, sizeof folder);)
        TRY(scan(*catalogue, folder, error));
    return choose_defaults(defaults, *catalogue, error);
}

model_catalogue *catalogue_hold(model_catalogue *catalogue)
{
    catalogue->users++;
    return catalogue;
}

void catalogue_release(model_catalogue *catalogue)
{
    if (!catalogue || --catalogue->users > 0)
        return;
    for (catalogue_entry *entry = catalogue->entries; entry < catalogue->entries + catalogue->count; entry++) {
        if (entry->model)
            entry->task->loader->destroy(entry->model);
    }
    free(catalogue);
}

static percept_status unavailable(const catalogue_entry *entry, percept_error *error)
{
    percept_status status = entry->problem.status == PERCEPT_NOT_PULLED ? PERCEPT_NOT_PULLED : PERCEPT_BAD_MODEL;
    error_set(error, status, "model %s is unavailable: %s", entry->name, entry->problem.detail);
    return status;
}

percept_status catalogue_check(const model_catalogue *catalogue, percept_error *error)
{
    bool any = false;
    for (const catalogue_entry *entry = catalogue->entries; entry < catalogue->entries + catalogue->count; entry++) {
        if (!entry->model && entry->problem.status != PERCEPT_NOT_PULLED)
            return unavailable(entry, error);
        any |= entry->model != NULL;
    }
    return any ? PERCEPT_OK : FAIL(error, PERCEPT_BAD_MODEL, "no model is loaded; check the models setting");
}

static percept_status no_default(const model_catalogue *catalogue, const char *task, percept_error *error)
{
    char names[160] = "", name[2 * NAME_SIZE];
    for (const catalogue_entry *entry = catalogue->entries; entry < catalogue->entries + catalogue->count; entry++) {
        snprintf(name, sizeof name, "%.*s%s", NAME_SIZE, entry->name,
                 entry->manifest.is_demonstration ? " (a demonstration)" : "");
        if (strcmp(entry->manifest.task, task) == 0)
            text_append_item(names, sizeof names, name);
    }
    return FAIL(error, PERCEPT_BAD_MODEL,
                "there is no default %s model; train one as the manual shows, and set models and default-models%s%s",
                task, *names ? ", or give model as one of: " : "", names);
}

percept_status catalogue_find(const model_catalogue *catalogue, const char *task, const char *name,
                              const catalogue_entry **entry, percept_error *error)
{
    int index = name ? index_of(catalogue, name) : -1;
    *entry = !name ? default_for(catalogue, task) : index >= 0 ? &catalogue->entries[index] : NULL;
    if (!name && !*entry)
        return no_default(catalogue, task, error);
    if (*entry && !(*entry)->model)
        return unavailable(*entry, error);
    if (!*entry || strcmp((*entry)->manifest.task, task) != 0)
        return FAIL(error, PERCEPT_BAD_OPTION, "model: no %s model is named \"%s\"; GET /v1/models lists them", task,
                    name);
    return PERCEPT_OK;
}

percept_status catalogue_find_able(const model_catalogue *catalogue, bool (*is_able)(const model_manifest *manifest),
                                   const char *purpose, const catalogue_entry **entry, percept_error *error)
{
    *entry = NULL;
    for (const catalogue_entry *other = catalogue->entries; other < catalogue->entries + catalogue->count; other++) {
        if (is_able(&other->manifest) && !other->manifest.is_demonstration && (!*entry || other->is_default))
            *entry = other;
    }
    if (!*entry)
        return FAIL(error, PERCEPT_BAD_MODEL, "no model can %s; add the shipped ones to the models setting", purpose);
    return (*entry)->model ? PERCEPT_OK : unavailable(*entry, error);
}
