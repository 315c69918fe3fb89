#include "service/calibration/calibration_fields.h"

#include "core/common.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " _-");
        b += strspn(b, " _-");
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return !*a && !*b;
    }
}

const cJSON *field_named(const cJSON *json, const char *const *names)
{
    for (; cJSON_IsObject(json) && *names; names++) {
        for (const cJSON *field = json->child; field; field = field->next) {
            if (is_same_name(field->string, *names))
                return field;
        }
    }
    return NULL;
}

/* Some tools quote their numbers. */
static double number_of(const cJSON *json)
{
    if (!cJSON_IsString(json))
        return cJSON_GetNumberValue(json);
    char *end;
    double value = strtod(json->valuestring, &end);
    return *end || end == json->valuestring ? NAN : value;
}

double number_named(const cJSON *json, const char *const *names)
{
    return number_of(field_named(json, names));
}

static void add_number(number_list *list, double value)
{
    list->values[MIN(list->count, MAX_LISTED_NUMBERS - 1)] = value;
    list->count++;
}

number_list scan_numbers(const char *text, const char **rest)
{
    number_list list = {0};
    for (char *end; text; text = end) {
        text += strspn(text, " \t\r\n,;[]()");
        double value = strtod(text, &end);
        if (end == text)
            break;
        add_number(&list, value);
    }
    *rest = text;
    return list;
}

number_list numbers_of(const cJSON *json)
{
    number_list list = {0};
    json = cJSON_IsObject(json) ? cJSON_GetObjectItem(json, "data") : json;
    if (cJSON_IsString(json)) {
        const char *bracket = strchr(json->valuestring, '['), *rest; /* Python prints array('d', [...]) */
        list = scan_numbers(bracket ? bracket : json->valuestring, &rest);
        if (*rest && list.count > 0)
            add_number(&list, NAN);
    }
    for (const cJSON *item = cJSON_IsArray(json) ? json->child : NULL; item; item = item->next) {
        if (!cJSON_IsArray(item))
            add_number(&list, number_of(item));
        for (const cJSON *inner = cJSON_IsArray(item) ? item->child : NULL; inner; inner = inner->next)
            add_number(&list, number_of(inner));
    }
    return list;
}
