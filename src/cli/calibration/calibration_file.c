#include "cli/calibration/calibration_file.h"

#include "core/json.h"
#include "core/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBERS = 16 };
static const double MAX_SKEW = 1e-3; /* of the focal length */

typedef struct {
    double values[MAX_NUMBERS];
    int count; /* may be more than are kept */
} number_list;

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Tools differ in case too. */
static const cJSON *first_of(const cJSON *json, const char *const *names)
{
    const cJSON *found = NULL;
    for (; *names && !found; names++)
        found = cJSON_GetObjectItem(json, *names);
    return found;
}

static void add_number(number_list *list, double value)
{
    list->values[MIN(list->count, MAX_NUMBERS - 1)] = value;
    list->count++;
}

/* A list, a list of rows, or either under `data`. Anything else in it is NAN. */
static number_list numbers_of(const cJSON *json)
{
    number_list list = {0};
    json = cJSON_IsObject(json) ? cJSON_GetObjectItem(json, "data") : json;
    for (const cJSON *item = cJSON_IsArray(json) ? json->child : NULL; item; item = item->next) {
        if (!cJSON_IsArray(item))
            add_number(&list, cJSON_GetNumberValue(item));
        for (const cJSON *inner = cJSON_IsArray(item) ? item->child : NULL; inner; inner = inner->next)
            add_number(&list, cJSON_GetNumberValue(inner));
    }
    return list;
}

/* Open3D writes the columns and the others write the rows. The zeros tell which. */
static percept_status take_matrix(percept_job *job, number_list matrix, percept_camera *optics)
{
    const double *k = matrix.values;
    bool by_rows = k[6] == 0 && k[7] == 0, by_columns = k[2] == 0 && k[5] == 0;
    if (matrix.count != 9 || by_rows == by_columns || k[8] != 1 || k[by_rows ? 3 : 1] != 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "expected a 3x3 matrix of the form fx 0 cx, 0 fy cy, 0 0 1");
    if (!(fabs(k[by_rows ? 1 : 3]) <= MAX_SKEW * k[0]))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "its matrix has skew, which perceptd does not model; calibrate without it");
    *optics = (percept_camera){k[0], k[4], k[by_rows ? 2 : 6], .cy = k[by_rows ? 5 : 7]};
    return PERCEPT_OK;
}

static percept_status take_distortion(percept_job *job, const char *model, number_list list, percept_camera *optics)
{
    int used = MIN(list.count, MAX_NUMBERS);
    while (used > 0 && list.values[used - 1] == 0)
        used--;
    bool is_fisheye = model && (strcmp(model, "equidistant") == 0 || strcmp(model, "fisheye") == 0);
    if (used == 0 && !is_fisheye)
        return PERCEPT_OK;
    if (model && !is_fisheye && strcmp(model, "plumb_bob") != 0 && strcmp(model, "rational_polynomial") != 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "its distortion model is %.40s; perceptd has plumb_bob, rational_polynomial and equidistant",
                        model);
    if (!model && list.count == 4)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "four distortion coefficients could be OpenCV's fisheye model or its plain one; add the line "
                        "\"distortion_model: equidistant\" or \"distortion_model: plumb_bob\"");
    if (used > (is_fisheye ? 4 : 8))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "it has %d distortion coefficients, more than perceptd models; calibrate with fewer", used);
    optics->lens = is_fisheye ? PERCEPT_LENS_EQUIDISTANT
                   : used > 5 ? PERCEPT_LENS_RATIONAL_POLYNOMIAL
                              : PERCEPT_LENS_PLUMB_BOB;
    memcpy(optics->distortion, list.values, used * sizeof(double));
    return PERCEPT_OK;
}

static int side_of(double pixels)
{
    return pixels >= 1 && pixels <= UINT16_MAX && pixels == floor(pixels) ? (int)pixels : 0;
}

static void take_size(const cJSON *json, stored_camera *camera)
{
    camera->width = side_of(cJSON_GetNumberValue(first_of(json, NAMES("image_width", "width", "xres"))));
    camera->height = side_of(cJSON_GetNumberValue(first_of(json, NAMES("image_height", "height", "yres"))));
    /* This pair comes in either order, and a principal point lies near the middle. */
    number_list pair = numbers_of(first_of(json, NAMES("resolution", "image_size")));
    if (pair.count == 2 && camera->width == 0) {
        bool is_swapped = (pair.values[0] > pair.values[1]) != (camera->optics.cx > camera->optics.cy);
        camera->width = side_of(pair.values[is_swapped]);
        camera->height = side_of(pair.values[!is_swapped]);
    }
}

/* The left 3x3 of ROS's 3x4 projection is the camera of its rectified pictures. */
static number_list rectified_matrix(number_list projection)
{
    number_list matrix = {.count = projection.count == 12 ? 9 : 0};
    for (int i = 0; i < 9; i++)
        matrix.values[i] = projection.values[i + i / 3];
    return matrix;
}

static percept_status take_fields(percept_job *job, const cJSON *json, bool rectified, stored_camera *camera)
{
    const cJSON *matrix = first_of(json, NAMES("camera_matrix", "cameraMatrix", "intrinsic_matrix", "cam_K", "K"));
    const cJSON *projection = first_of(json, NAMES("projection_matrix", "P"));
    double fx = cJSON_GetNumberValue(first_of(json, NAMES("fx"))),
           fy = cJSON_GetNumberValue(first_of(json, NAMES("fy")));
    double cx = cJSON_GetNumberValue(first_of(json, NAMES("cx", "ppx"))),
           cy = cJSON_GetNumberValue(first_of(json, NAMES("cy", "ppy")));
    if (!matrix && isnan(fx + fy + cx + cy))
        return JOB_FAIL(
            job, PERCEPT_BAD_FILE,
            first_of(json, NAMES("CalibrationInformation"))
                ? "this is an Azure Kinect's raw calibration, which fits no picture until its SDK scales it to a mode; "
                  "save the driver's camera_info"
                : "found no camera in it; expected ROS or OpenCV YAML, Open3D or BOP JSON, or a 3x3 matrix");
    TRY(take_matrix(job,
                    rectified && projection ? rectified_matrix(numbers_of(projection))
                    : matrix                ? numbers_of(matrix)
                                            : (number_list){{fx, 0, cx, 0, fy, cy, 0, 0, 1}, 9},
                    &camera->optics));
    take_size(json, camera);
    /* BOP's is millimetres for each count, and other tools' metres. No sensor counts in centimetres or more. */
    double scale = cJSON_GetNumberValue(first_of(json, NAMES("depth_scale")));
    camera->depth_scale = scale > 0 && scale <= 10 ? (scale >= 0.01 ? scale / 1000 : scale) : 0;
    const cJSON *distortion = first_of(
        json, NAMES("distortion_coefficients", "dist_coeffs", "distCoeffs", "dist_coeff", "coeffs", "distortion", "D"));
    const char *model = cJSON_GetNumberValue(first_of(json, NAMES("fisheye_model"))) == 1
                            ? "fisheye"
                            : cJSON_GetStringValue(first_of(json, NAMES("distortion_model", "model")));
    return rectified ? PERCEPT_OK : take_distortion(job, model, numbers_of(distortion), &camera->optics);
}

/* BOP's scene_camera.json has an entry for each frame. */
static percept_status take_document(percept_job *job, const cJSON *json, bool rectified, stored_camera *camera)
{
    const cJSON *frame = cJSON_IsObject(json) ? json->child : NULL;
    if (!frame || !cJSON_GetObjectItem(frame, "cam_K"))
        return take_fields(job, json, rectified, camera);
    for (const cJSON *other = frame->next; other; other = other->next) {
        if (!cJSON_Compare(cJSON_GetObjectItem(frame, "cam_K"), cJSON_GetObjectItem(other, "cam_K"), true))
            return JOB_FAIL(job, PERCEPT_BAD_FILE, "frames %.20s and %.20s have different cameras; keep one of them",
                            frame->string, other->string);
    }
    return take_fields(job, frame, rectified, camera);
}

/* The numbers at the start of a text, with the brackets and commas that programs print, and where they end. */
static number_list scan_numbers(const char *text, const char **rest)
{
    number_list list = {0};
    for (char *end; text; text = end) {
        text += strspn(text, " \t\r\n,;[]");
        double value = strtod(text, &end);
        if (end == text)
            break;
        add_number(&list, value);
    }
    *rest = text;
    return list;
}

static number_list numbers_under(const char *text, const char *heading)
{
    const char *start = strstr(text, heading);
    return scan_numbers(start ? start + strlen(heading) : NULL, &start);
}

/* ROS's older format, in which each heading has a line of its own. */
static percept_status take_ini(percept_job *job, const char *text, bool rectified, stored_camera *camera)
{
    camera->width = side_of(numbers_under(text, "\nwidth").values[0]);
    camera->height = side_of(numbers_under(text, "\nheight").values[0]);
    if (rectified)
        return take_matrix(job, rectified_matrix(numbers_under(text, "\nprojection")), &camera->optics);
    TRY(take_matrix(job, numbers_under(text, "\ncamera matrix"), &camera->optics));
    return take_distortion(job, "plumb_bob", numbers_under(text, "\ndistortion"), &camera->optics);
}

percept_status calibration_file_parse(percept_job *job, char *text, bool rectified, stored_camera *camera)
{
    const char *rest;
    *camera = (stored_camera){.parent = MOUNT_NONE};
    text = text_trim(text);
    number_list plain = scan_numbers(text, &rest);
    if (!*rest)
        return take_matrix(job, plain, &camera->optics);
    if (strstr(text, "[image]") && strstr(text, "\ncamera matrix"))
        return take_ini(job, text, rectified, camera);
    /* OpenCV's first line is not YAML. */
    if (strncmp(text, "%YAML:", strlen("%YAML:")) == 0)
        *text = '#';
    cJSON *json;
    TRY(*text == '{' ? json_parse_object(text, strlen(text), &json, &job->error)
                     : yaml_as_json(text, &json, &job->error));
    percept_status status = take_document(job, json, rectified, camera);
    cJSON_Delete(json);
    return status;
}
