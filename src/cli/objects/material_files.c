#include "cli/objects/material_files.h"

#include "cli/cli.h"
#include "core/log.h"

#include <string.h>
#include <sys/stat.h>

enum { MAX_TEXTURE_PIXELS = 8192 * 8192 };

static bool are_equal(text_span a, text_span b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.start, b.start, a.length) == 0);
}

static const char *folder_of(percept_job *job, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? arena_copy(&job->arena, path, slash - path + 1, &job->error) : "./";
}

/* Exporters write their own machine's paths, so ever shorter ends of the name are tried in the folder. Gives NULL if
 * none is a plain file. */
static percept_status locate(percept_job *job, const char *folder, text_span name, const char **path)
{
    bool is_quoted = name.length >= 2 && name.start[0] == '"' && name.start[name.length - 1] == '"';
    char *rest = arena_copy(&job->arena, name.start + is_quoted, name.length - (is_quoted ? 2 : 0), &job->error);
    if (!rest || !folder)
        return job_failure(job);
    for (char *backslash; (backslash = strchr(rest, '\\'));)
        *backslash = '/';
    for (struct stat facts; rest; rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
        if (!(*path = *rest == '/' ? rest : arena_printf(&job->arena, &job->error, "%s%s", folder, rest)))
            return job_failure(job);
        if (stat(*path, &facts) == 0 && S_ISREG(facts.st_mode))
            return PERCEPT_OK;
    }
    *path = NULL;
    return PERCEPT_OK;
}

static void report_missing(text_span name, const char *why)
{
    log_line("the colours of %.*s are left out: %s", (int)MIN(name.length, 200), name.start, why);
}

static percept_status read_library(percept_job *job, const char *path, material_list *list)
{
    percept_file file;
    TRY(cli_read_file(job, path, &file));
    return error_within(path, materials_parse(job, &file, folder_of(job, path), list), &job->error);
}

/* The line is one name with spaces in it, or else several names. */
static percept_status read_libraries(percept_job *job, const char *folder, text_span line, material_list *list)
{
    const char *path;
    TRY(locate(job, folder, line, &path));
    if (path)
        return read_library(job, path, list);
    text_scanner names = scanner_begin(line.start, line.length);
    for (text_span name; (name = scanner_word(&names)).length > 0;) {
        TRY(locate(job, folder, name, &path));
        if (path)
            TRY(read_library(job, path, list));
        else
            report_missing(name, "it is not beside the mesh");
    }
    return PERCEPT_OK;
}

static percept_status load_texture(percept_job *job, const material_list *list, material *item)
{
    for (const material *other = list->items; other < list->items + list->count; other++) {
        if (other->is_loaded && other->folder == item->folder && are_equal(other->texture_name, item->texture_name)) {
            item->texture = other->texture;
            return PERCEPT_OK;
        }
    }
    const char *path;
    TRY(locate(job, item->folder, item->texture_name, &path));
    job->resources.max_pixels = MAX_TEXTURE_PIXELS;
    if (!path || cli_read_image(job, path, &item->texture) != PERCEPT_OK) {
        report_missing(item->texture_name, path ? job->error.detail : "it is not beside the mesh");
        item->texture = (percept_image){0};
        job->error = (percept_error){0};
    }
    return PERCEPT_OK;
}

static percept_status find_material(percept_job *job, const char *folder, bool is_picture, text_span name,
                                    material_list *list, const material **found)
{
    material *item = NULL;
    for (int i = 0; i < list->count && !item; i++)
        item = are_equal(list->items[i].name, name) ? &list->items[i] : NULL;
    if (!item && is_picture && name.length > 0) {
        if (!(item = materials_add(job, name, folder, list)))
            return job_failure(job);
        item->texture_name = name;
    }
    if (!item && name.length == 0 && list->count == 1) /* scanners leave out usemtl */
        item = list->items;
    if (item && !item->is_loaded && item->texture_name.length > 0) {
        TRY(load_texture(job, list, item));
        item->is_loaded = true;
    }
    *found = item;
    return PERCEPT_OK;
}

percept_status material_files_load(percept_job *job, const char *mesh_path, const mesh_materials *references,
                                   uint32_t triangle_count, const material ***surfaces)
{
    material_list list = {0};
    const char *folder = folder_of(job, mesh_path);
    const triangle_mapping *triangles = references->triangles;
    if (!(*surfaces = job_alloc(job, triangle_count, sizeof(material *))))
        return job_failure(job);
    for (int i = 0; i < references->library_count; i++)
        TRY(read_libraries(job, folder, references->libraries[i], &list));
    for (uint32_t i = 0; i < triangle_count; i++) {
        if (i > 0 && triangles[i].material.start == triangles[i - 1].material.start)
            (*surfaces)[i] = (*surfaces)[i - 1];
        else
            TRY(find_material(job, folder, references->materials_are_pictures, triangles[i].material, &list,
                              &(*surfaces)[i]));
    }
    return PERCEPT_OK;
}
