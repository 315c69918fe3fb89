/* Names and numbers in a calibration file, however its tool spells them. */
#ifndef SERVICE_CALIBRATION_CALIBRATION_FIELDS_H
#define SERVICE_CALIBRATION_CALIBRATION_FIELDS_H

#include <cJSON.h>

enum { MAX_LISTED_NUMBERS = 16 };

typedef struct {
    double values[MAX_LISTED_NUMBERS];
    int count; /* may be more than are kept */
} number_list;

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The field with the first of these names that is there. Case, spaces, `_` and `-` do not count. */
const cJSON *field_named(const cJSON *json, const char *const *names);
/* NAN if there is none. */
double number_named(const cJSON *json, const char *const *names);

/* Of a list, a list of rows, either under `data`, or a printed tuple. Anything else in it is NAN. */
number_list numbers_of(const cJSON *json);

/* The numbers at the start of a text, with the brackets and commas that programs print, and where they end. */
number_list scan_numbers(const char *text, const char **rest);

#endif
