#include "cli/datasets/labelled.h"

#include "cli/cli.h"
#include "model/segmenter.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CONVERTER "percept-convert-labels"

static percept_status find_class(percept_job *job, const percept_segment_model *model, const char *name, int *label)
{
    if ((*label = percept_segment_class_named(model, name)) < 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the model has no class \"%.80s\"; was it trained for this folder?",
                        name);
    return PERCEPT_OK;
}

percept_status labelled_open_masks(percept_job *job, const char *folder, const percept_segment_model *model,
                                   labelled_set *set)
{
    *set = (labelled_set){folder, .model = model};
    path_list names;
    if (cli_read_lines(job, cli_path(job, set->folder, "class_names.txt"), &names) != PERCEPT_OK) {
        error_prefix(&job->error, "a VOC folder names its classes in a file that " CONVERTER " can write");
        return job_failure(job);
    }
    for (size_t value = 1; value < LABEL_VOID; value++)
        set->model_label[value] = -1;
    set->model_label[LABEL_VOID] = LABEL_VOID;
    /* The background goes by many names. */
    for (size_t value = set->model->has_background; value < MIN(names.count, LABEL_VOID); value++)
        TRY(find_class(job, set->model, names.paths[value], &set->model_label[value]));
    return PERCEPT_OK;
}

static percept_status read_names(percept_job *job, const char *split, labelled_set *set)
{
    const char *lists = cli_path(job, set->folder, "ImageSets/Segmentation");
    const char *masks = cli_path(job, set->folder, "SegmentationClass");
    path_list splits = {0};
    if (!lists || !masks)
        return job_failure(job);
    if (access(lists, F_OK) == 0)
        TRY(walk_folder(job, lists, "*.txt", &splits));
    if (split || splits.count > 1)
        return cli_read_lines(job, arena_printf(&job->arena, &job->error, "%s/%s.txt", lists, split ? split : "val"),
                              &set->names);
    TRY(walk_folder(job, masks, "*.png", &set->names));
    for (size_t i = 0; i < set->names.count; i++) {
        const char *name = basename(set->names.paths[i]);
        if (!(set->names.paths[i] = arena_copy(&job->arena, name, strlen(name) - strlen(".png"), &job->error)))
            return job_failure(job);
    }
    return PERCEPT_OK;
}

percept_status labelled_open(percept_job *job, const char *folder, const char *split,
                             const percept_segment_model *model, labelled_set *set)
{
    *set = (labelled_set){folder, .model = model};
    const char *masks = cli_path(job, folder, "SegmentationClass");
    if (masks && access(masks, F_OK) == 0) {
        TRY(labelled_open_masks(job, folder, model, set));
        TRY(read_names(job, split, set));
        set->count = set->names.count;
        return set->count > 0 ? PERCEPT_OK : JOB_FAIL(job, PERCEPT_NOT_FOUND, "%s has no labelled pictures", folder);
    }
    path_list scenes;
    TRY(walk_folder(job, folder, "scene_gt.json", &scenes));
    if (scenes.count == 0)
        return JOB_FAIL(job, PERCEPT_NOT_FOUND,
                        "%s has no SegmentationClass (VOC) or scene_gt.json (BOP); " CONVERTER
                        " makes VOC of LabelMe files",
                        folder);
    return bop_frames(job, folder, split ? split : "test", &set->frames, &set->count);
}

static percept_status check_size(percept_job *job, const percept_image *image, int width, int height)
{
    if (width != image->width || height != image->height)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "it is %dx%d, but its picture, upright, is %dx%d", width, height,
                        image->width, image->height);
    return PERCEPT_OK;
}

static percept_status paint_voc(percept_job *job, const labelled_set *set, const char *path, const percept_image *image,
                                uint8_t *truth)
{
    percept_file file;
    label_picture stored;
    TRY(cli_read_file(job, path, &file));
    TRY(label_png_decode(job, &file, &stored));
    TRY(check_size(job, image, stored.width, stored.height));
    for (size_t i = 0; i < (size_t)stored.width * stored.height; i++) {
        if (set->model_label[stored.labels[i]] < 0)
            return JOB_FAIL(job, PERCEPT_BAD_FILE, "class_names.txt has no line for its label %d", stored.labels[i]);
        truth[i] = (uint8_t)set->model_label[stored.labels[i]];
    }
    return PERCEPT_OK;
}

percept_status labelled_read_mask(percept_job *job, const labelled_set *set, const char *name,
                                  const percept_image *image, const uint8_t **truth)
{
    const char *path = arena_printf(&job->arena, &job->error, "%s/SegmentationClass/%s.png", set->folder, name);
    uint8_t *labels = job_alloc(job, image->width, image->height);
    *truth = labels;
    return path && labels ? error_within(path, paint_voc(job, set, path, image, labels), &job->error)
                          : job_failure(job);
}

static percept_status paint_instance(percept_job *job, const labelled_set *set, const char *path, int object,
                                     const percept_image *image, uint8_t *truth)
{
    char name[CLASS_NAME_SIZE];
    int label;
    percept_file file;
    percept_mask mask;
    snprintf(name, sizeof name, BOP_OBJECT_NAME, object);
    TRY(find_class(job, set->model, name, &label));
    TRY(cli_read_file(job, path, &file));
    TRY(percept_mask_decode(job, &file, &mask));
    TRY(check_size(job, image, mask.width, mask.height));
    for (size_t i = 0; i < (size_t)mask.width * mask.height; i++)
        truth[i] = mask.selected[i] ? (uint8_t)label : truth[i];
    return PERCEPT_OK;
}

percept_status labelled_read(percept_job *job, const labelled_set *set, size_t index, percept_image *image,
                             const uint8_t **truth)
{
    const bop_frame *frame = set->frames ? &set->frames[index] : NULL;
    const char *name = frame ? NULL : set->names.paths[index];
    const char *path =
        frame ? bop_picture_path(job, frame, "rgb")
              : cli_picture_path(job, arena_printf(&job->arena, &job->error, "%s/JPEGImages/%s", set->folder, name));
    TRY(path ? error_within(path, cli_read_image(job, path, image), &job->error) : job_failure(job));
    if (!frame)
        return labelled_read_mask(job, set, name, image, truth);
    uint8_t *labels = job_zeroed(job, image->width, image->height);
    if (!(*truth = labels))
        return job_failure(job);
    for (int i = 0; i < frame->instance_count; i++) {
        if (!(path = bop_mask_path(job, frame, i)))
            return job_failure(job);
        TRY(error_within(path, paint_instance(job, set, path, frame->instances[i].object, image, labels), &job->error));
    }
    return PERCEPT_OK;
}
