#include "store/resources/camera_document.h"

#include "core/error.h"
#include "core/json.h"
#include "core/json_write.h"
#include "geometry/camera.h"
#include "geometry/pose.h"

const char *const camera_lens_names[] = {"plumb_bob", "rational_polynomial", "equidistant", NULL};
const int camera_coefficient_counts[] = {5, 8, 4};
const char *const camera_parent_names[] = {"base", "flange", "tcp", NULL};

/* Farther than this from its parent, a camera's position was surely typed in millimetres. */
static const double MAX_BASE_METRES = 20, MAX_WRIST_METRES = 2;

static percept_status parse_distortion(const cJSON *json, stored_camera *camera, percept_error *error)
{
    int model;
    TRY(json_check_keys(json, (const char *[]){"model", "coefficients", NULL}, error));
    TRY(json_choice(json, "model", camera_lens_names, &model, error));
    camera->optics.lens = PERCEPT_LENS_PLUMB_BOB + model;
    TRY(json_numbers(json, "coefficients", camera_coefficient_counts[model], camera->optics.distortion, error));
    /* Real calibrations may fold in the far corners, but not halfway there. */
    for (int corner = 0; corner < 4; corner++) {
        double u = (camera->optics.cx + (corner & 1) * camera->width) / 2,
               v = (camera->optics.cy + (corner >> 1) * camera->height) / 2;
        if (!percept_camera_ray(&camera->optics, u, v, &(vec3){0}))
            return FAIL(error, PERCEPT_BAD_OPTION,
                        "coefficients: they fold the picture over itself; check their order");
    }
    return PERCEPT_OK;
}

static percept_status parse_orientation(const cJSON *json, double xyzw[4], percept_error *error)
{
    static const char *const components[] = {"x", "y", "z", "w", NULL};
    TRY(json_check_keys(json, components, error));
    for (int i = 0; i < 4; i++)
        TRY(json_number(json, components[i], -1e6, 1e6, &xyzw[i], error));
    return PERCEPT_OK;
}

static percept_status parse_mounting(const cJSON *json, stored_camera *camera, percept_error *error)
{
    int parent;
    double numbers[7];
    TRY(json_check_keys(json, (const char *[]){"parent", "position", "orientation", NULL}, error));
    TRY(json_choice(json, "parent", camera_parent_names, &parent, error));
    camera->parent = parent;
    TRY(json_numbers(json, "position", 3, numbers, error));
    TRY(error_within("orientation", parse_orientation(json_field(json, "orientation"), numbers + 3, error), error));
    return pose_from_numbers(numbers, 7, parent == MOUNT_BASE ? MAX_BASE_METRES : MAX_WRIST_METRES, &camera->mounting,
                             error);
}

static percept_status parse_fields(const cJSON *json, stored_camera *camera, percept_error *error)
{
    static const char *const fields[] = {"name",        "width",      "height",   "intrinsics",
                                         "depth_scale", "distortion", "mounting", NULL};
    double k[4];
    TRY(json_check_keys(json, fields, error));
    if (json_field(json, "name"))
        TRY(json_string(json, "name", &(const char *){NULL}, error));
    TRY(json_integer(json, "width", 1, UINT16_MAX, &camera->width, error));
    TRY(json_integer(json, "height", 1, UINT16_MAX, &camera->height, error));
    TRY(json_numbers(json, "intrinsics", 4, k, error));
    camera->optics = (percept_camera){k[0], k[1], k[2], .cy = k[3]};
    TRY(camera_check(&camera->optics, camera->width, camera->height, error));
    if (json_field(json, "depth_scale"))
        TRY(json_number(json, "depth_scale", MIN_DEPTH_SCALE, MAX_DEPTH_SCALE, &camera->depth_scale, error));
    if (json_field(json, "distortion"))
        TRY(error_within("distortion", parse_distortion(json_field(json, "distortion"), camera, error), error));
    if (json_field(json, "mounting"))
        TRY(error_within("mounting", parse_mounting(json_field(json, "mounting"), camera, error), error));
    return PERCEPT_OK;
}

percept_status camera_document_parse(const char *text, size_t size, stored_camera *camera, percept_error *error)
{
    *camera = (stored_camera){.parent = MOUNT_NONE};
    cJSON *json;
    TRY(json_parse_object(text, size, &json, error));
    percept_status status = parse_fields(json, camera, error);
    cJSON_Delete(json);
    return status;
}

cJSON *camera_document_describe(const char *name, const stored_camera *camera)
{
    const percept_camera *optics = &camera->optics;
    cJSON *json = cJSON_CreateObject();
    if (name)
        cJSON_AddStringToObject(json, "name", name);
    cJSON_AddNumberToObject(json, "width", camera->width);
    cJSON_AddNumberToObject(json, "height", camera->height);
    json_add(json, "intrinsics",
             cJSON_CreateDoubleArray((double[]){optics->fx, optics->fy, optics->cx, optics->cy}, 4));
    if (camera->depth_scale > 0)
        cJSON_AddNumberToObject(json, "depth_scale", camera->depth_scale);
    if (optics->lens != PERCEPT_LENS_IDEAL) {
        cJSON *distortion = cJSON_AddObjectToObject(json, "distortion");
        int model = (int)optics->lens - PERCEPT_LENS_PLUMB_BOB;
        cJSON_AddStringToObject(distortion, "model", camera_lens_names[model]);
        json_add(distortion, "coefficients",
                 cJSON_CreateDoubleArray(optics->distortion, camera_coefficient_counts[model]));
    }
    if (camera->parent != MOUNT_NONE) {
        cJSON *mounting = cJSON_AddObjectToObject(json, "mounting");
        cJSON_AddStringToObject(mounting, "parent", camera_parent_names[camera->parent]);
        json_add_pose(mounting, &camera->mounting, STORED_DECIMALS);
    }
    return json;
}

percept_status camera_document_check_size(const stored_camera *camera, const percept_frame *frame, percept_error *error)
{
    int width = frame->image.rgb ? frame->image.width : frame->depth.width;
    int height = frame->image.rgb ? frame->image.height : frame->depth.height;
    /* A turned picture is left to percept_frame_check, which names the real cause. */
    if (camera->width == 0 || frame->image.turned || (width == camera->width && height == camera->height))
        return PERCEPT_OK;
    return FAIL(error, PERCEPT_BAD_FRAME,
                "camera: it is calibrated for %dx%d but the frame is %dx%d; store a camera "
                "for each size",
                camera->width, camera->height, width, height);
}
