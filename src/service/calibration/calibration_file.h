/* Cameras from the calibration files of other tools. Refusals name options as the API does, in backquotes. */
#ifndef SERVICE_CALIBRATION_CALIBRATION_FILE_H
#define SERVICE_CALIBRATION_CALIBRATION_FILE_H

#include "core/job.h"
#include "core/option.h"
#include "store/resources/camera_document.h"

/* What the user knows and the file may not say. */
typedef struct {
    option_numbers size;
    double depth_scale;
    bool rectified;
    bool cropped;
    int lens;
} calibration_file_options;

/* For those at an offset in some options, with the words of their names joined by `join`. */
// clang-format off
#define CALIBRATION_FILE_ROWS(offset, join)                                                                            \
    {"size", OPTION_INTEGERS, (offset) + offsetof(calibration_file_options, size),                                     \
     "Of the pictures, if the file does not say.", NULL, "W,H", 1, UINT16_MAX, 2, .max_count = 2},                     \
    {"depth" join "scale", OPTION_NUMBER, (offset) + offsetof(calibration_file_options, depth_scale),                  \
     "Metres per count. Default: the file's, if it has one.", .min = MIN_DEPTH_SCALE, .max = MAX_DEPTH_SCALE},         \
    {"rectified", OPTION_SWITCH, (offset) + offsetof(calibration_file_options, rectified),                             \
     .meaning = "For undistorted pictures, such as ROS's image_rect."},                                                \
    {"distortion" join "model", OPTION_CHOICE, (offset) + offsetof(calibration_file_options, lens),                    \
     "Of the file's coefficients, if it does not say.", .choices = camera_lens_names},                                 \
    {"cropped", OPTION_SWITCH, (offset) + offsetof(calibration_file_options, cropped),                                 \
     .meaning = "Vouch for a principal point far off centre, or for fx unlike fy."}
// clang-format on

/* Knows the format by the content. `json` gets the checked camera's, which belongs to the job. */
percept_status calibration_file_convert(percept_job *job, const percept_file *file,
                                        const calibration_file_options *options, bool lens_is_given, const char **json);

/* yaml_json.c. The first document of a YAML text, whose scalars become numbers where they can. The caller deletes it.
 */
percept_status yaml_as_json(const char *text, cJSON **json, percept_error *error);

#endif
