#include "tasks/pose/bop_symmetries.h"

#include "core/common.h"
#include "core/error.h"
#include "core/json.h"
#include "core/json_write.h"
#include "geometry/rigid.h"

enum { DECIMALS = 7 };
static const double ROTATION_TOLERANCE = 0.02;

static percept_status read_matrix(const cJSON *list, double unit, percept_pose *pose, percept_error *error)
{
    double m[16];
    TRY(json_array_numbers(list, 16, m, error));
    rigid transform = {
        {m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}, vec3_scale((vec3){m[3], m[7], m[11]}, unit)};
    double deviation = fabs(vec3_length(transform.x) - 1) + fabs(vec3_length(transform.y) - 1) +
                       fabs(vec3_dot(transform.x, transform.y)) +
                       vec3_length(vec3_subtract(vec3_cross(transform.x, transform.y), transform.z)) +
                       vec3_length(vec3_from(m + 12)) + fabs(m[15] - 1);
    if (!(deviation < ROTATION_TOLERANCE))
        return FAIL(error, PERCEPT_BAD_OPTION,
                    "expected a 4x4 matrix, row by row, that turns and shifts but does not mirror");
    *pose = rigid_to_pose(&transform);
    return PERCEPT_OK;
}

static percept_status read_axis(const cJSON *json, double unit, percept_axis *axis, percept_error *error)
{
    double direction[3], offset[3];
    TRY(json_check_keys(json, (const char *[]){"axis", "offset", NULL}, error));
    TRY(json_numbers(json, "axis", 3, direction, error));
    TRY(json_numbers(json, "offset", 3, offset, error));
    *axis = (percept_axis){vec3_from(direction), vec3_scale(vec3_from(offset), unit)};
    return PERCEPT_OK;
}

static percept_status find_list(const cJSON *entry, const char *key, int most, const cJSON **first,
                                percept_error *error)
{
    const cJSON *list = json_field(entry, key);
    if (list && (!cJSON_IsArray(list) || cJSON_GetArraySize(list) > most))
        return FAIL(error, PERCEPT_BAD_OPTION, "%s: expected a list of at most %d", key, most);
    *first = list ? list->child : NULL;
    return PERCEPT_OK;
}

percept_status bop_symmetries_read(const cJSON *entry, double unit, percept_symmetries *symmetries,
                                   percept_error *error)
{
    static const char *const keys[] = {"symmetries_discrete",
                                       "symmetries_continuous",
                                       "diameter",
                                       "min_x",
                                       "min_y",
                                       "min_z",
                                       "max_x",
                                       "max_y",
                                       "max_z",
                                       "size_x",
                                       "size_y",
                                       "size_z",
                                       NULL};
    const cJSON *item;
    *symmetries = (percept_symmetries){0};
    TRY(json_check_keys(entry, keys, error));
    TRY(find_list(entry, keys[0], PERCEPT_MAX_SYMMETRIES, &item, error));
    for (; item; item = item->next)
        TRY(error_within(keys[0], read_matrix(item, unit, &symmetries->discrete[symmetries->discrete_count++], error),
                         error));
    TRY(find_list(entry, keys[1], COUNT_OF(symmetries->continuous), &item, error));
    for (; item; item = item->next)
        TRY(error_within(keys[1], read_axis(item, unit, &symmetries->continuous[symmetries->continuous_count++], error),
                         error));
    return PERCEPT_OK;
}

cJSON *bop_symmetries_describe(const percept_symmetries *symmetries, double unit)
{
    if (symmetries->discrete_count + symmetries->continuous_count == 0)
        return cJSON_CreateNull();
    cJSON *entry = cJSON_CreateObject(), *discrete = cJSON_AddArrayToObject(entry, "symmetries_discrete"),
          *continuous = cJSON_AddArrayToObject(entry, "symmetries_continuous");
    for (int i = 0; i < symmetries->discrete_count; i++) {
        rigid m = rigid_from_pose(&symmetries->discrete[i]);
        vec3 t = vec3_scale(m.origin, 1 / unit);
        json_add_numbers(
            discrete, NULL,
            (double[]){m.x.x, m.y.x, m.z.x, t.x, m.x.y, m.y.y, m.z.y, t.y, m.x.z, m.y.z, m.z.z, t.z, 0, 0, 0, 1}, 16,
            DECIMALS);
    }
    for (int i = 0; i < symmetries->continuous_count; i++) {
        vec3 axis = symmetries->continuous[i].direction,
             offset = vec3_scale(symmetries->continuous[i].through, 1 / unit);
        cJSON *item = json_add(continuous, NULL, cJSON_CreateObject());
        json_add_numbers(item, "axis", (double[]){axis.x, axis.y, axis.z}, 3, DECIMALS);
        json_add_numbers(item, "offset", (double[]){offset.x, offset.y, offset.z}, 3, DECIMALS);
    }
    return entry;
}
