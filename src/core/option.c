#include "core/option.h"

#include "core/error.h"
#include "core/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static percept_status refuse(const option_row *row, const char *text, const char *expected, percept_error *error)
{
    return FAIL(error, PERCEPT_BAD_OPTION, "%s: expected %s, not \"%.80s\"", row->name, expected, text);
}

static percept_status parse_number(const option_row *row, char *text, double *number, percept_error *error)
{
    bool whole = row->type == OPTION_INTEGER || row->type == OPTION_INTEGERS;
    char *end;
    text = text_trim(text);
    *number = strtod(text, &end);
    if (end != text && !*end && *number >= row->min && *number <= row->max && (!whole || *number == floor(*number)))
        return PERCEPT_OK;
    char expected[96];
    snprintf(expected, sizeof expected, "a %snumber from %.10g to %.10g", whole ? "whole " : "", row->min, row->max);
    return refuse(row, text, expected, error);
}

static percept_status parse_numbers(const option_row *row, char *text, option_numbers *numbers, percept_error *error)
{
    /* Lists get pasted from JSON and Python with their brackets. */
    size_t length = strlen(text);
    if (length > 1 && ((text[0] == '[' && text[length - 1] == ']') || (text[0] == '(' && text[length - 1] == ')'))) {
        text[length - 1] = '\0';
        text++;
    }
    int count = 1;
    for (const char *c = text; *c; c++)
        count += *c == ',';
    if (count < row->min_count || count > row->max_count)
        return refuse(row, text, row->form, error);
    for (numbers->count = 0; text; numbers->count++)
        TRY(parse_number(row, strsep(&text, ","), &numbers->values[numbers->count], error));
    return PERCEPT_OK;
}

static percept_status parse_choice(const option_row *row, const char *text, int *index, percept_error *error)
{
    char expected[256] = "";
    for (*index = 0; row->choices[*index]; ++*index) {
        if (strcasecmp(text, row->choices[*index]) == 0)
            return PERCEPT_OK;
        text_append_item(expected, sizeof expected, row->choices[*index]);
    }
    return FAIL(error, PERCEPT_BAD_OPTION, "%s: \"%.80s\" is not one of: %s", row->name, text, expected);
}

static percept_status parse_choices(const option_row *row, char *text, unsigned *bits, percept_error *error)
{
    for (*bits = 0; text;) {
        int index;
        TRY(parse_choice(row, text_trim(strsep(&text, ",")), &index, error));
        *bits |= 1U << index;
    }
    return PERCEPT_OK;
}

static percept_status parse_switch(const option_row *row, const char *text, bool *value, percept_error *error)
{
    *value = strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
    if (*value || strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0)
        return PERCEPT_OK;
    return refuse(row, text, "true or false", error);
}

static percept_status check_text(const option_row *row, const char *text, percept_error *error)
{
    double seconds;
    if (row->type == OPTION_NAME && !text_is_name(text))
        return refuse(row, text, "a name that matches " NAME_PATTERN, error);
    if (row->type == OPTION_TIME && !text_parse_time(text, &seconds))
        return refuse(row, text, "an RFC 3339 time such as 2026-01-31T09:30:00.25Z (in a URL, + is %2B)", error);
    if (row->type == OPTION_TEXT && ((double)strlen(text) > row->max || !text_is_utf8(text)))
        return FAIL(error, PERCEPT_BAD_OPTION, "%s: expected UTF-8 text of at most %.0f bytes", row->name, row->max);
    return PERCEPT_OK;
}

static percept_status parse(option_set *set, const option_row *row, void *field, const char *given)
{
    char *text = arena_copy(set->arena, given, strlen(given), set->error);
    if (!text)
        return failure(set->error);
    if (row->type != OPTION_TEXT)
        text = text_trim(text);
    double number;
    switch (row->type) {
    case OPTION_SWITCH:
        return parse_switch(row, text, field, set->error);
    case OPTION_INTEGER:
        TRY(parse_number(row, text, &number, set->error));
        *(int *)field = (int)number;
        return PERCEPT_OK;
    case OPTION_NUMBER:
        return parse_number(row, text, field, set->error);
    case OPTION_INTEGERS:
    case OPTION_NUMBERS:
        return parse_numbers(row, text, field, set->error);
    case OPTION_CHOICE:
        return parse_choice(row, text, field, set->error);
    case OPTION_CHOICES:
        return parse_choices(row, text, field, set->error);
    default:
        *(const char **)field = text;
        return check_text(row, text, set->error);
    }
}

percept_status options_add(option_set *set, const option_row *rows, void *values)
{
    set->groups[set->group_count++] = (option_group){.rows = rows, .values = values};
    for (const option_row *row = rows; row->name; row++) {
        if (row->fallback)
            TRY(parse(set, row, (char *)values + row->offset, row->fallback));
    }
    return PERCEPT_OK;
}

static bool locate(const option_set *set, const char *name, int *group, int *row)
{
    for (*group = 0; *group < set->group_count; ++*group) {
        for (*row = 0; set->groups[*group].rows[*row].name; ++*row) {
            if (strcmp(set->groups[*group].rows[*row].name, name) == 0)
                return true;
        }
    }
    return false;
}

const option_row *options_find(const option_set *set, const char *name)
{
    int group, row;
    return locate(set, name, &group, &row) ? &set->groups[group].rows[row] : NULL;
}

bool options_given(const option_set *set, const char *name)
{
    int group, row;
    return locate(set, name, &group, &row) && (set->groups[group].given >> row & 1);
}

static percept_status refuse_unknown(const option_set *set, const char *name)
{
    char known[400] = "";
    for (int group = 0; group < set->group_count; group++) {
        for (const option_row *row = set->groups[group].rows; row->name; row++) {
            if (options_find(set, row->name) == row)
                text_append_item(known, sizeof known, row->name);
        }
    }
    return FAIL(set->error, PERCEPT_BAD_OPTION, "%.64s: unknown option; this takes %s", name, *known ? known : "none");
}

static percept_status append(option_set *set, const option_row *row, option_list *list, const char *text)
{
    if (list->count == row->max_repeats)
        return FAIL(set->error, PERCEPT_BAD_OPTION, "%s: give it at most %d times", row->name, row->max_repeats);
    if (!list->items && !(list->items = arena_alloc(set->arena, row->max_repeats, sizeof *list->items, set->error)))
        return failure(set->error);
    return parse(set, row, &list->items[list->count++], text);
}

static percept_status keep_text(option_set *set, const char *name, const char *text)
{
    option_text given = {name, .text = arena_copy(set->arena, text, strlen(text), set->error)};
    option_text *kept = given.text ? arena_copy(set->arena, &given, sizeof given, set->error) : NULL;
    if (!kept)
        return failure(set->error);
    *(set->last_text ? &set->last_text->next : &set->first_text) = kept;
    set->last_text = kept;
    return PERCEPT_OK;
}

percept_status options_assign(option_set *set, const char *name, const char *text)
{
    int index, row;
    if (!locate(set, name, &index, &row))
        return refuse_unknown(set, name);
    option_group *group = &set->groups[index];
    TRY(keep_text(set, group->rows[row].name, text));
    const option_row *found = &group->rows[row];
    void *field = (char *)group->values + found->offset;
    if (group->given >> row & 1 && !found->max_repeats)
        return FAIL(set->error, PERCEPT_BAD_OPTION, "%s: given twice; give it once", name);
    group->given |= (uint64_t)1 << row;
    return found->max_repeats ? append(set, found, field, text) : parse(set, found, field, text);
}
