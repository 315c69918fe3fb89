#include "core/scanner.h"

#include "core/common.h"
#include "core/error.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_NUMBER_LENGTH = 80, MAX_QUOTED = 24 };

static bool is_line_end(char letter)
{
    return letter == '\n' || letter == '\r';
}

/* Control characters count too, since files are padded with NUL or Ctrl-Z. */
static bool is_blank(char letter)
{
    return (unsigned char)letter <= ' ';
}

static bool is_continuation(const text_scanner *text)
{
    return *text->at == '\\' && text->at + 1 < text->end && is_line_end(text->at[1]);
}

static void pass_line_end(text_scanner *text)
{
    text->at += *text->at == '\r' && text->at + 1 < text->end && text->at[1] == '\n' ? 2 : 1;
    text->line++;
}

static void pass_blanks(text_scanner *text)
{
    while (text->at < text->end && !is_line_end(*text->at)) {
        bool continues = is_continuation(text);
        if (!continues && !is_blank(*text->at))
            return;
        text->at++;
        if (continues)
            pass_line_end(text);
    }
}

text_scanner scanner_begin(const void *bytes, size_t size)
{
    const char *start = size > 0 ? bytes : "";
    return (text_scanner){start + (size >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0), start + size, 1};
}

text_span scanner_word(text_scanner *text)
{
    pass_blanks(text);
    const char *start = text->at;
    while (text->at < text->end && !is_blank(*text->at) && !is_continuation(text))
        text->at++;
    return (text_span){start, text->at - start};
}

text_span scanner_rest(text_scanner *text)
{
    pass_blanks(text);
    text_span rest = {text->at, 0};
    for (; text->at < text->end && !is_line_end(*text->at); text->at++)
        rest.length = is_blank(*text->at) ? rest.length : (size_t)(text->at + 1 - rest.start);
    return rest;
}

bool scanner_next_line(text_scanner *text)
{
    while (text->at < text->end && !is_line_end(*text->at))
        text->at++;
    if (text->at < text->end)
        pass_line_end(text);
    return text->at < text->end;
}

bool scanner_find_word(text_scanner *text)
{
    for (pass_blanks(text); text->at < text->end && is_line_end(*text->at); pass_blanks(text))
        pass_line_end(text);
    return text->at < text->end;
}

percept_status scanner_number(text_scanner *text, double *value, percept_error *error)
{
    text_span word = scanner_word(text);
    if (span_number(word, value))
        return PERCEPT_OK;
    if (word.length == 0)
        return FAIL(error, PERCEPT_BAD_FILE, "line %ld: it is cut short of its numbers", text->line);
    return FAIL(error, PERCEPT_BAD_FILE, "line %ld: \"%.*s\" is not a number", text->line,
                (int)MIN(word.length, MAX_QUOTED), word.start);
}

percept_status scanner_floats(text_scanner *text, int count, float *values, percept_error *error)
{
    for (int i = 0; i < count; i++) {
        double value;
        TRY(scanner_number(text, &value, error));
        values[i] = fabs(value) <= FLT_MAX ? (float)value : NAN;
    }
    return PERCEPT_OK;
}

bool span_is(text_span span, const char *word)
{
    return span.length == strlen(word) && strncasecmp(span.start, word, span.length) == 0;
}

bool span_number(text_span span, double *value)
{
    char digits[MAX_NUMBER_LENGTH + 1], *end;
    *value = 0;
    if (span.length == 0 || span.length > MAX_NUMBER_LENGTH)
        return false;
    memcpy(digits, span.start, span.length);
    digits[span.length] = '\0';
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); /* glibc's is static, so this costs nothing and cannot fail */
    *value = strtod_l(digits, &end, plain);
    freelocale(plain);
    return end == digits + span.length;
}
