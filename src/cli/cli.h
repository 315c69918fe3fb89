/* What the commands of `percept` share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "cli/datasets/walk.h"
#include "core/job.h"
#include "core/option.h"
#include "nn/kernels/kernels.h"

#include <cJSON.h>
#include <percept/frame.h>

#define DEFAULT_PLACE_MODEL "place-dinov2"
#define CLI_MODEL_ROW(offset, fallback)                                                                                \
    {                                                                                                                  \
        "model", OPTION_TEXT, offset, "A shipped model's name, or a model folder's path.", fallback, "MODEL",          \
            .max = 4000                                                                                                \
    }

typedef struct {
    percept_job *job; /* lasts for the whole command, and holds its error */
    const void *options;
    const option_set *given;
    char **words; /* the arguments that are not flags */
    int word_count;
    const char *kernels;
} cli_call;

typedef struct {
    const char *name, *operands, *summary;
    int min_words, max_words;
    const option_row *rows;
    size_t options_size;
    percept_status (*run)(const cli_call *call);
} cli_command;

extern const cli_command pull_command, train_vocabulary_command, reindex_command, backup_command, restore_command,
    sync_command, camera_command, object_command, calibrate_target_command, calibrate_hand_eye_command,
    eval_grasp_command, eval_place_command, eval_segment_command, eval_pose_command, train_collision_command,
    eval_collision_command, train_affordance_command, eval_affordance_command, eval_tools_command, tune_crf_command,
    calibrate_model_command, infer_command, bench_command;

/* Paths belong to the job, and are NULL on failure. The functions below take such a NULL as that failure. */
const char *cli_path(percept_job *job, const char *folder, const char *name);
/* The stem with whichever suffix of a picture it has. */
const char *cli_picture_path(percept_job *job, const char *stem);

/* The lines that are not blank, trimmed. */
percept_status cli_read_lines(percept_job *job, const char *path, path_list *lines);
/* The caller deletes the object. */
percept_status cli_read_json(percept_job *job, const char *path, cJSON **object);
/* Replaces the file whole or not at all. A NULL object is taken as a failed allocation. */
percept_status cli_write_json(percept_job *job, const char *path, const cJSON *object);
percept_status cli_read_file(percept_job *job, const char *path, percept_file *file);
percept_status cli_read_image(percept_job *job, const char *path, percept_image *image);

/* Each item of a long loop has a job of its own, so that its memory goes when it ends. Ending passes the
 * item's status on, with its name before any error. */
percept_status cli_begin_item(const cli_call *call, percept_job **job);
percept_status cli_end_item(const cli_call *call, percept_job *job, const char *name, percept_status status);

/* The folder of a model given by its path, or by the name of a shipped one. */
percept_status cli_model_folder(percept_job *job, const char *model, const char **folder);

/* Passes a status on. Where its error names an option as the API does, such as `tag_size`, writes the flag instead. */
percept_status cli_spell_flags(const cli_call *call, percept_status status);

/* Redraws a bar on a terminal. Elsewhere, prints a line now and then. */
void cli_progress(const char *what, double done, double total);

#endif
