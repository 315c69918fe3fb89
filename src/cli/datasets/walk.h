#ifndef CLI_DATASETS_WALK_H
#define CLI_DATASETS_WALK_H

#include "core/job.h"

/* Starts zeroed. Its memory belongs to the job. */
typedef struct {
    const char **paths;
    size_t count, capacity;
} path_list;

/* A NULL path is taken as a failed allocation. */
percept_status path_list_add(percept_job *job, path_list *list, const char *path);

/* The files at any depth whose names match a shell pattern, in any case, sorted with numbers in their natural
 * order. Hidden files and folders are passed over. */
percept_status walk_folder(percept_job *job, const char *folder, const char *pattern, path_list *found);

/* The same for JPEG, PNG, TIFF and PGM files. A folder with none is an error. */
percept_status walk_pictures(percept_job *job, const char *folder, path_list *found);

#endif
