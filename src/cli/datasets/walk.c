#include "cli/datasets/walk.h"

#include <fnmatch.h>
#include <fts.h>
#include <string.h>

percept_status path_list_add(percept_job *job, path_list *list, const char *path)
{
    if (path && list->count == list->capacity) {
        const char **larger = job_alloc(job, list->capacity = 2 * list->count + 64, sizeof *larger);
        if (larger && list->paths)
            memcpy(larger, list->paths, list->count * sizeof *larger);
        job_release(job, list->paths);
        list->paths = larger;
    }
    if (!path || !list->paths)
        return job_failure(job);
    list->paths[list->count++] = path;
    return PERCEPT_OK;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

percept_status walk_folder(percept_job *job, const char *folder, const char *pattern, path_list *found)
{
    *found = (path_list){0};
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, by_name);
    if (!walk)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "cannot read %s: %m", folder);
    percept_status status = PERCEPT_OK;
    for (FTSENT *entry; status == PERCEPT_OK && (entry = fts_read(walk));) {
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR)
            status = JOB_FAIL(job, PERCEPT_BAD_FILE, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (entry->fts_info == FTS_F && entry->fts_level > 0 &&
                 fnmatch(pattern, entry->fts_name, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
            status =
                path_list_add(job, found, arena_copy(&job->arena, entry->fts_path, entry->fts_pathlen, &job->error));
    }
    fts_close(walk);
    return status;
}

percept_status walk_pictures(percept_job *job, const char *folder, path_list *found)
{
    TRY(walk_folder(job, folder, "*.@(jpg|jpeg|png|tif|tiff|pgm)", found));
    return found->count > 0 ? PERCEPT_OK
                            : JOB_FAIL(job, PERCEPT_NOT_FOUND, "%s holds no JPEG, PNG, TIFF or PGM files", folder);
}
