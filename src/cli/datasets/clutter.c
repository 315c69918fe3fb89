#include "cli/datasets/clutter.h"

#include "cli/cli.h"
#include "core/json.h"
#include "image/regions.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATH_OF(job, ...) arena_printf(&(job)->arena, &(job)->error, __VA_ARGS__)
static const double VOC_DEPTH_SCALE = 0.001;

static bool exists(const char *path)
{
    return path && access(path, F_OK) == 0;
}

static percept_status open_voc(percept_job *job, const char *split, clutter_set *set)
{
    path_list names = {0};
    set->has_depth = exists(cli_path(job, set->folder, "Depth"));
    TRY(split ? cli_read_lines(job, PATH_OF(job, "%s/ImageSets/Segmentation/%s.txt", set->folder, split), &names)
              : walk_folder(job, cli_path(job, set->folder, "SegmentationClass"), "*.png", &names));
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.paths[i];
        if (!split && !(name = PATH_OF(job, "%.*s", (int)(strlen(basename(name)) - strlen(".png")), basename(name))))
            return job_failure(job);
        if (!set->has_depth || exists(PATH_OF(job, "%s/Depth/%s.png", set->folder, name)))
            TRY(path_list_add(job, &set->stems, name));
    }
    return PERCEPT_OK;
}

percept_status clutter_open(percept_job *job, const char *folder, const char *split, clutter_set *set)
{
    *set = (clutter_set){folder, .is_voc = exists(cli_path(job, folder, "SegmentationClass"))};
    if (set->is_voc) {
        TRY(open_voc(job, split, set));
    } else {
        path_list masks;
        TRY(walk_folder(job, folder, "*" CLUTTER_MASK_SUFFIX, &masks));
        for (size_t i = 0; i < masks.count; i++) {
            const char *path = masks.paths[i];
            int length = (int)(strlen(path) - strlen(CLUTTER_MASK_SUFFIX));
            if (split && strncmp(basename(path), split, strlen(split)) != 0)
                continue;
            TRY(path_list_add(job, &set->stems, PATH_OF(job, "%.*s", length, path)));
            set->has_depth |= exists(PATH_OF(job, "%.*s_depth.png", length, path));
        }
    }
    if (set->stems.count == 0)
        return JOB_FAIL(job, PERCEPT_NOT_FOUND,
                        "%s has no %s*" CLUTTER_MASK_SUFFIX ", or pictures in SegmentationClass (VOC)", folder,
                        split ? split : "");
    return PERCEPT_OK;
}

static percept_status read_depth(percept_job *job, const char *path, double scale, percept_frame *frame)
{
    percept_file file;
    TRY(cli_read_file(job, path, &file));
    return error_within("depth", percept_depth_decode(job, &file, scale, &frame->depth), &job->error);
}

percept_status clutter_read_depth(percept_job *job, const char *stem, percept_frame *frame)
{
    const char *path = PATH_OF(job, "%s_camera.json", stem);
    if (!exists(path))
        path = PATH_OF(job, "%.*scamera.json", (int)(basename(stem) - stem), stem);
    cJSON *json;
    double k[4] = {0}, scale = 0;
    TRY(cli_read_json(job, path, &json));
    percept_status status = json_numbers(json, "intrinsics", 4, k, &job->error);
    if (status == PERCEPT_OK)
        status = json_number(json, "depth_scale", 1e-9, 1000, &scale, &job->error);
    cJSON_Delete(json);
    TRY(error_within(path, status, &job->error));
    frame->camera = (percept_camera){k[0], k[1], k[2], .cy = k[3]};
    return read_depth(job, PATH_OF(job, "%s_depth.png", stem), scale, frame);
}

static percept_status read_voc_depth(percept_job *job, const char *folder, const char *name, percept_frame *frame)
{
    path_list lines;
    double k[2][3];
    TRY(cli_read_lines(job, cli_path(job, folder, "cam_K.txt"), &lines));
    for (size_t i = 0; i < 2; i++) {
        const char *at = i < lines.count ? lines.paths[i] : "";
        for (int j = 0; j < 3; j++) {
            char *end;
            k[i][j] = strtod(at, &end);
            if (end == at)
                return JOB_FAIL(job, PERCEPT_BAD_FILE, "cam_K.txt: expected the camera's matrix, three numbers a line");
            at = end;
        }
    }
    frame->camera = (percept_camera){k[0][0], k[1][1], k[0][2], .cy = k[1][2]};
    return read_depth(job, PATH_OF(job, "%s/Depth/%s.png", folder, name), VOC_DEPTH_SCALE, frame);
}

/* Each connected region of a class is an object. */
static percept_status number_regions(percept_job *job, const label_picture *mask, clutter_frame *item)
{
    label_runs runs;
    label_regions regions;
    TRY(label_runs_find(job, mask, 0, &runs));
    TRY(label_regions_find(job, &runs, &regions));
    if ((item->count = regions.count) > PERCEPT_MAX_SEGMENTS)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "its mask has over %d regions", PERCEPT_MAX_SEGMENTS);
    for (int i = 0; i < runs.count; i++) {
        const label_run *run = &runs.runs[i];
        for (int u = run->u; u < run->u + run->length && run->label != LABEL_VOID; u++)
            item->truth[(size_t)run->v * mask->width + u] = (uint16_t)(regions.region_of_run[i] + 1);
    }
    return PERCEPT_OK;
}

percept_status clutter_read(percept_job *job, const clutter_set *set, size_t index, clutter_frame *item)
{
    const char *stem = set->stems.paths[index], *folder = set->folder;
    percept_frame *frame = &item->frame;
    percept_file file;
    label_picture mask;
    *item = (clutter_frame){0};
    const char *picture = set->is_voc ? PATH_OF(job, "%s/JPEGImages/%s", folder, stem) : stem;
    TRY(cli_read_image(job, cli_picture_path(job, picture), &frame->image));
    if (set->has_depth)
        TRY(set->is_voc ? read_voc_depth(job, folder, stem, frame) : clutter_read_depth(job, stem, frame));
    TRY(percept_frame_check(job, frame, &(percept_box){0}));
    TRY(cli_read_file(job,
                      set->is_voc ? PATH_OF(job, "%s/SegmentationClass/%s.png", folder, stem)
                                  : PATH_OF(job, "%s" CLUTTER_MASK_SUFFIX, stem),
                      &file));
    TRY(error_within("mask", label_png_decode(job, &file, &mask), &job->error));
    if (mask.width != frame->image.width || mask.height != frame->image.height)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "its mask is %dx%d, but its picture is %dx%d", mask.width, mask.height,
                        frame->image.width, frame->image.height);
    if (!(item->truth = job_alloc(job, (size_t)mask.width * mask.height, sizeof *item->truth)))
        return job_failure(job);
    for (size_t i = 0; i < (size_t)mask.width * mask.height; i++) {
        item->truth[i] = mask.labels[i] == LABEL_VOID ? CLUTTER_UNLABELLED : mask.labels[i];
        item->count = mask.labels[i] == LABEL_VOID ? item->count : MAX(item->count, mask.labels[i]);
    }
    item->classes = mask;
    return set->is_voc ? number_regions(job, &mask, item) : PERCEPT_OK;
}
