#include "store/resources/bin_document.h"

#include "core/error.h"
#include "core/json.h"
#include "core/json_write.h"
#include "geometry/pose.h"

static const double MAX_METRES_FROM_BASE = 20;

static percept_status parse_fields(const cJSON *json, percept_bin *bin, percept_error *error)
{
    static const char *const keys[] = {"name", "inner_size", "floor_size", "wall", "position", "orientation", NULL};
    double size[3];
    TRY(json_check_keys(json, keys, error));
    if (json_field(json, "name"))
        TRY(json_string(json, "name", &(const char *){NULL}, error));
    TRY(json_numbers(json, "inner_size", 3, size, error));
    *bin = (percept_bin){vec3_from(size),
                         {size[0], size[1]},
                         .has_pose = json_field(json, "position") || json_field(json, "orientation")};
    TRY(json_number(json, "wall", -1e6, 1e6, &bin->wall, error));
    if (json_field(json, "floor_size"))
        TRY(json_numbers(json, "floor_size", 2, bin->floor_size, error));
    if (bin->has_pose)
        TRY(pose_from_json(json, MAX_METRES_FROM_BASE, &bin->pose, error));
    return percept_bin_check(bin, error);
}

percept_status bin_document_parse(const char *text, size_t size, percept_bin *bin, percept_error *error)
{
    cJSON *json;
    TRY(json_parse_object(text, size, &json, error));
    percept_status status = parse_fields(json, bin, error);
    cJSON_Delete(json);
    return status;
}

cJSON *bin_document_describe(const char *name, const percept_bin *bin, int decimals)
{
    cJSON *json = cJSON_CreateObject();
    json_add(json, "name", name ? cJSON_CreateString(name) : cJSON_CreateNull());
    json_add_numbers(json, "inner_size", (double[]){bin->inner_size.x, bin->inner_size.y, bin->inner_size.z}, 3,
                     decimals);
    json_add_numbers(json, "floor_size", bin->floor_size, 2, decimals);
    json_add_rounded(json, "wall", bin->wall, decimals);
    if (bin->has_pose)
        json_add_pose(json, &bin->pose, decimals);
    return json;
}
