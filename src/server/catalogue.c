#include "server/catalogue.h"

#include "core/common.h"
#include "core/error.h"
#include "core/log.h"

#include <dirent.h>
#include <limits.h>
#include <percept/affordance.h>
#include <percept/collision.h>
#include <percept/grasp.h>
#include <percept/place.h>
#include <percept/segment.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct task_loader {
    const char *task;
    percept_status (*load)(const char *folder, const char *kernels, void **model, percept_error *error);
    void (*destroy)(void *model);
};

#define DEFINE_LOADER(task)                                                                                            \
    static percept_status load_##task(const char *folder, const char *kernels, void **model, percept_error *error)     \
    {                                                                                                                  \
        percept_##task##_model *typed = NULL;                                                                          \
        percept_status status = percept_##task##_model_load(folder, kernels, &typed, error);                           \
        *model = typed;                                                                                                \
        return status;                                                                                                 \
    }                                                                                                                  \
    static void destroy_##task(void *model)                                                                            \
    {                                                                                                                  \
        percept_##task##_model_destroy(model);                                                                         \
    }

DEFINE_LOADER(affordance)
DEFINE_LOADER(collision)
DEFINE_LOADER(grasp)
DEFINE_LOADER(place)
DEFINE_LOADER(segment)

static const struct task_loader loaders[] = {
    {"affordance", load_affordance, destroy_affordance},
    {"collision", load_collision, destroy_collision},
    {"grasp", load_grasp, destroy_grasp},
    {"place", load_place, destroy_place},
    {"segment", load_segment, destroy_segment},
};

static percept_status load_entry(const char *folder, const char *kernels, catalogue_entry *entry)
{
    TRY(manifest_read(folder, &entry->manifest, &entry->problem));
    for (size_t i = 0; i < COUNT_OF(loaders); i++) {
        if (strcmp(loaders[i].task, entry->manifest.task) == 0) {
            entry->loader = &loaders[i];
            return loaders[i].load(folder, kernels, &entry->model, &entry->problem);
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

static percept_status consider(model_catalogue *catalogue, const char *parent, const char *name, const char *kernels,
                               percept_error *error)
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
    percept_status status = load_entry(path, kernels, entry);
    char *end = stpcpy(entry->title, name);
    if (*entry->manifest.caveat)
        stpcpy(stpcpy(stpcpy(end, " ("), entry->manifest.caveat), ")");
    /* An optional model that nobody has pulled is not worth a line at every start. */
    if (status != PERCEPT_OK && (status != PERCEPT_NOT_PULLED || entry->manifest.is_default))
        log_at(LOG_WARNING, "model %s is unavailable: %s", name, entry->problem.detail);
    return PERCEPT_OK;
}

static percept_status scan(model_catalogue *catalogue, const char *parent, const char *kernels, percept_error *error)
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
            status = consider(catalogue, parent, children[i]->d_name, kernels, error);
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

/* A folder whose manifest cannot be read might be this task's true default, so it counts as a rival. */
static bool is_alone(const model_catalogue *catalogue, const catalogue_entry *entry)
{
    for (const catalogue_entry *other = catalogue->entries; other < catalogue->entries + catalogue->count; other++) {
        if (other != entry && (!other->loader || other->loader == entry->loader))
            return false;
    }
    return true;
}

/* The configured one, or else the first that claims it, or else a task's only model. */
static percept_status choose_defaults(const char *configured, model_catalogue *catalogue, percept_error *error)
{
    for (char name[NAME_SIZE + 1]; config_next_item(&configured, name, sizeof name);) {
        int index = index_of(catalogue, name);
        if (index < 0 || !catalogue->entries[index].loader ||
            default_for(catalogue, catalogue->entries[index].manifest.task))
            return FAIL(error, PERCEPT_BAD_OPTION,
                        "default-models: \"%s\" is not a model here, or is the second for its task", name);
        catalogue->entries[index].is_default = true;
    }
    for (catalogue_entry *entry = catalogue->entries; entry < catalogue->entries + catalogue->count; entry++) {
        if (!default_for(catalogue, entry->manifest.task) && (entry->manifest.is_default || is_alone(catalogue, entry)))
            entry->is_default = true;
    }
    return PERCEPT_OK;
}

percept_status catalogue_load(const server_config *config, model_catalogue **catalogue, percept_error *error)
{
    if (!(*catalogue = calloc(1, sizeof **catalogue)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for the list of models");
    catalogue_hold(*catalogue);
    char folder[PATH_MAX];
    for (const char *list = config->models; config_next_item(&list, folder, sizeof folder);)
        TRY(scan(*catalogue, folder, nn_kernel_names[config->kernels], error));
    return choose_defaults(config->default_models, *catalogue, error);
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
            entry->loader->destroy(entry->model);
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

percept_status catalogue_find(const model_catalogue *catalogue, const char *task, const char *name,
                              const catalogue_entry **entry, percept_error *error)
{
    int index = name ? index_of(catalogue, name) : -1;
    *entry = !name ? default_for(catalogue, task) : index >= 0 ? &catalogue->entries[index] : NULL;
    if (!name && !*entry)
        return FAIL(error, PERCEPT_BAD_MODEL,
                    "there is no default %s model; see GET /v1/models, and give model or "
                    "set default-models",
                    task);
    if (*entry && !(*entry)->model)
        return unavailable(*entry, error);
    if (!*entry || strcmp((*entry)->manifest.task, task) != 0)
        return FAIL(error, PERCEPT_BAD_OPTION, "model: no %s model is named \"%s\"; GET /v1/models lists them", task,
                    name);
    return PERCEPT_OK;
}
