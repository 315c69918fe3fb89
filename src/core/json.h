/* Strict reading of JSON that people write. Each failure names its field. */
#ifndef CORE_JSON_H
#define CORE_JSON_H

#include <cJSON.h>
#include <percept/error.h>
#include <stdbool.h>

/* Parses text that must be one JSON object, in UTF-8. The caller deletes the result. */
percept_status json_parse_object(const char *text, size_t size, cJSON **object, percept_error *error);

/* Requires an object whose keys are all in `known` (which ends with NULL), each at most once. */
percept_status json_check_keys(const cJSON *object, const char *const *known, percept_error *error);

/* NULL when the key is absent or null. */
const cJSON *json_field(const cJSON *object, const char *key);

percept_status json_number(const cJSON *object, const char *key, double min, double max, double *value,
                           percept_error *error);
percept_status json_integer(const cJSON *object, const char *key, int min, int max, int *value, percept_error *error);
percept_status json_array_numbers(const cJSON *list, int count, double *values, percept_error *error);
percept_status json_numbers(const cJSON *object, const char *key, int count, double *values, percept_error *error);

/* Leaves the value as it is when the key is absent. */
percept_status json_optional_bool(const cJSON *object, const char *key, bool *value, percept_error *error);

/* The text is borrowed from the object. */
percept_status json_string(const cJSON *object, const char *key, const char **value, percept_error *error);
percept_status json_choice(const cJSON *object, const char *key, const char *const *choices, int *index,
                           percept_error *error);

#endif
