/* Options as table rows. One row serves parsing, its error messages, --help and the OpenAPI document. */
#ifndef CORE_OPTION_H
#define CORE_OPTION_H

#include "core/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum { OPTION_MAX_NUMBERS = 8, OPTION_MAX_GROUPS = 8 };

typedef struct {
    int count; /* 0 when not given */
    double values[OPTION_MAX_NUMBERS];
} option_numbers;

typedef union {
    option_numbers numbers;
    const char *text;
} option_value;

typedef struct {
    int count;
    option_value *items; /* in the order given */
} option_list;

/* Each type names the C type of the field that it fills. */
typedef enum {
    OPTION_SWITCH,   /* bool */
    OPTION_INTEGER,  /* int, from min to max */
    OPTION_NUMBER,   /* double, from min to max */
    OPTION_INTEGERS, /* option_numbers, from min_count to max_count of them */
    OPTION_NUMBERS,  /* option_numbers, likewise */
    OPTION_TEXT,     /* const char *, UTF-8 of at most max bytes */
    OPTION_NAME,     /* const char *, matching NAME_PATTERN */
    OPTION_TIME,     /* const char *, RFC 3339 */
    OPTION_CHOICE,   /* int, an index into choices */
    OPTION_CHOICES,  /* unsigned, a bit for each of choices */
} option_type;

typedef struct {
    const char *name; /* NULL ends a table */
    option_type type;
    size_t offset;
    const char *meaning;
    const char *fallback; /* the default, as a user would type it; NULL leaves the field as it is */
    const char *form;     /* what a value looks like, such as "fx,fy,cx,cy" or "DIR" */
    double min, max;
    int min_count, max_count;
    const char *const *choices; /* ends with NULL */
    int max_repeats;            /* unless 0, it may be given this many times, and its field is an option_list */
} option_row;

/* A table and the struct that it fills. */
typedef struct {
    const option_row *rows;
    void *values;
    uint64_t given; /* a bit for each row */
} option_group;

typedef struct option_text {
    const char *name, *text;
    struct option_text *next;
} option_text;

typedef struct {
    option_group groups[OPTION_MAX_GROUPS];
    int group_count;
    memory_arena *arena; /* keeps the text */
    percept_error *error;
    option_text *first_text, *last_text; /* as they were assigned */
} option_set;

/* Adds a table and writes its defaults into `values`. A row hides any of the same name in a later table. */
percept_status options_add(option_set *set, const option_row *rows, void *values);

/* Refuses a name that is unknown or already given, and a value that its row does not allow. */
percept_status options_assign(option_set *set, const char *name, const char *text);

const option_row *options_find(const option_set *set, const char *name);
bool options_given(const option_set *set, const char *name);

#endif
