#include "service/calibration/calibration_lens.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MAX_FIELDS = 32 };

/* Those that the distortion was read from. */
typedef struct {
    const cJSON *fields[MAX_FIELDS];
    int count;
} used_fields;

static bool has_any(const char *text, const char *const *words)
{
    while (text && *words && !strcasestr(text, *words))
        words++;
    return text && *words;
}

static bool is_fisheye(const char *model)
{
    return has_any(model, NAMES("equi", "fisheye", "kannala", "kb4")) && !has_any(model, NAMES("prism", "624"));
}

/* Brown and Conrady's model, by the names of ROS, Kalibr, librealsense and COLMAP. */
static bool is_brown_conrady(const char *model)
{
    static const char *const names[] = {"plumb_bob", "rational_polynomial", "radtan", "radial-tangential", "opencv",
                                        "pinhole"};
    bool found = has_any(model, NAMES("brown"));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        found |= strcasecmp(model, names[i]) == 0;
    return found;
}

percept_status lens_from_list(percept_job *job, const char *model, number_list list, percept_camera *optics)
{
    int used = MIN(list.count, MAX_LISTED_NUMBERS);
    while (used > 0 && list.values[used - 1] == 0)
        used--;
    bool fisheye = is_fisheye(model);
    if (used == 0 && !fisheye)
        return PERCEPT_OK;
    if (model && !fisheye && !is_brown_conrady(model))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "its distortion model is %.40s; perceptd has plumb_bob, rational_polynomial and equidistant",
                        model);
    if (list.count <= 4 && (!model || (!fisheye && strcasecmp(model, "pinhole") == 0)))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "%d distortion coefficients could be OpenCV's fisheye model or its plain one; "
                        "give `distortion_model` equidistant or `distortion_model` plumb_bob",
                        list.count);
    if (used > (fisheye ? 4 : 8))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "it has %d distortion coefficients, more than perceptd models; calibrate with fewer", used);
    optics->lens = fisheye    ? PERCEPT_LENS_EQUIDISTANT
                   : used > 5 ? PERCEPT_LENS_RATIONAL_POLYNOMIAL
                              : PERCEPT_LENS_PLUMB_BOB;
    memcpy(optics->distortion, list.values, used * sizeof(double));
    return PERCEPT_OK;
}

/* Any field about the model that speaks of a fisheye decides. Kalibr's `camera_model` says pinhole even for one. */
static const char *find_model(const cJSON *json)
{
    for (const cJSON *field = cJSON_IsObject(json) ? json->child : NULL; field; field = field->next) {
        bool is_set = cJSON_IsTrue(field) || cJSON_GetNumberValue(field) == 1 ||
                      has_any(cJSON_GetStringValue(field), NAMES("true", "yes"));
        if (has_any(field->string, NAMES("fisheye")) && is_set)
            return "fisheye";
        if (has_any(field->string, NAMES("model", "type", "lens")) && is_fisheye(cJSON_GetStringValue(field)))
            return field->valuestring;
    }
    return cJSON_GetStringValue(
        field_named(json, NAMES("distortion_model", "distortion_type", "lens_model", "model", "model_type")));
}

/* From k1, k2, p1 and so on, each in a field of its own. Only a fisheye has k3 and k4 without p1 and p2. */
static number_list named_coefficients(const cJSON *json, const char *model, used_fields *used)
{
    static const char *const plain[] = {"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", NULL};
    static const char *const fisheye[] = {"k1", "k2", "k3", "k4", NULL};
    bool has_fisheye_names = field_named(json, NAMES("k4")) && !field_named(json, NAMES("p1", "p2", "k5", "k6"));
    const char *const *names = is_fisheye(model) || (has_fisheye_names && !model) ? fisheye : plain;
    number_list list = {0};
    if (!field_named(json, NAMES("k1")))
        return list;
    for (; names[list.count]; list.count++) {
        const cJSON *field = field_named(json, NAMES(names[list.count]));
        list.values[list.count] = field ? number_named(json, NAMES(names[list.count])) : 0;
        used->fields[used->count++] = field;
    }
    return list;
}

/* Whether a field may hold distortion, by its name or by the look of its numbers. */
static bool may_be_distortion(const cJSON *field)
{
    const char *name = field->string ? field->string : "", *last = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    number_list list = cJSON_IsNumber(field) ? (number_list){{field->valuedouble}, 1} : numbers_of(field);
    double squares = 0;
    for (int i = 0; i < MIN(list.count, MAX_LISTED_NUMBERS); i++)
        squares += isnan(list.values[i]) ? 0 : list.values[i] * list.values[i];
    if (squares == 0 || has_any(name, NAMES("err", "std", "deviation", "rms", "num", "fix", "distance", "flag")))
        return false;
    bool is_coefficient = strlen(last) == 2 && strchr("kKpPsSdD", last[0]) && isdigit((unsigned char)last[1]);
    if (is_coefficient || strcmp(name, "xi") == 0 || strcmp(name, "kc") == 0 ||
        has_any(name, NAMES("dist", "coef", "radial", "tangential", "kappa", "prism")))
        return true;
    bool has_the_count = list.count == 4 || list.count == 5 || list.count == 8 || list.count == 14;
    bool is_quaternion = list.count == 4 && fabs(squares - 1) < 0.01;
    return *name && has_the_count && !is_quaternion && fabs(list.values[0]) < 20 &&
           list.values[0] != floor(list.values[0]);
}

/* NOLINTNEXTLINE(misc-no-recursion): the parsers bound the depth */
static const cJSON *find_unread(const cJSON *json, const used_fields *used)
{
    for (const cJSON *field = json->child; field; field = field->next) {
        bool is_used = false;
        for (int i = 0; i < used->count; i++)
            is_used |= used->fields[i] == field;
        const cJSON *found = is_used                                                ? NULL
                             : may_be_distortion(field)                             ? field
                             : numbers_of(field).count == 0 || cJSON_IsArray(field) ? find_unread(field, used)
                                                                                    : NULL;
        if (found)
            return found;
    }
    return NULL;
}

percept_status lens_from_fields(percept_job *job, const cJSON *json, const char *model, percept_camera *optics)
{
    const char *const *names =
        NAMES("distortion_coefficients", "distortion_coeffs", "distortion_parameters", "dist_coeffs", "dist_coeff",
              "dist_coefs", "coefficients", "coeffs", "distortion", "dist", "D");
    const cJSON *field = field_named(json, names), *inner = field_named(field, names);
    model = model ? model : find_model(field) ? find_model(field) : find_model(json);
    field = inner ? inner : field;
    used_fields used = {0};
    number_list list = numbers_of(field);
    if (list.count > 0)
        used.fields[used.count++] = field;
    else
        list = named_coefficients(field_named(field, NAMES("k1")) ? field : json, model, &used);
    const cJSON *unread = find_unread(json, &used);
    if (unread)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "\"%.60s\" may be lens distortion, in a form that perceptd does not know; write it as "
                        "distortion_model and distortion_coefficients in ROS's order, or take it out if it is not",
                        unread->string);
    return lens_from_list(job, model, list, optics);
}
